package memory

import (
	"math"
	"runtime"
	"runtime/debug"
	"testing"
	"time"
)

const mebibyte = 1 << 20

func TestTheLimitLeavesRoomAboveWhatIsLive(t *testing.T) {
	for _, c := range []struct{ live, ceiling, want int64 }{
		{live: 0, ceiling: math.MaxInt64, want: budget},
		{live: 190 * mebibyte, ceiling: math.MaxInt64, want: budget},
		{live: 900 * mebibyte, ceiling: math.MaxInt64, want: 1350 * mebibyte},
		{live: 900 * mebibyte, ceiling: 1000 * mebibyte, want: 1000 * mebibyte},
		{live: 0, ceiling: 100 * mebibyte, want: 100 * mebibyte},
	} {
		if got := limitFor(c.live, c.ceiling); got != c.want {
			t.Errorf("with %d live, under %d, the limit is %d, want %d", c.live, c.ceiling, got, c.want)
		}
	}
}

func TestTheLimitFollowsTheHeapUnlessGOGCIsSet(t *testing.T) {
	before := debug.SetMemoryLimit(-1)
	t.Setenv("GOGC", "100")
	Pace()
	if limit := debug.SetMemoryLimit(-1); limit != before {
		t.Fatalf("with $GOGC set, the limit became %d", limit)
	}

	t.Setenv("GOGC", "")
	debug.SetMemoryLimit(math.MaxInt64)
	Pace()
	large := make([]byte, 2*budget) // Pages that are never touched cost nothing.
	collectUntil(t, "above what is live", func(limit int64) bool { return limit > 2*budget })
	runtime.KeepAlive(large)
	collectUntil(t, "back at the budget", func(limit int64) bool { return limit == budget })
}

// collectUntil waits, since a cleanup runs some time after its collection.
func collectUntil(t *testing.T, want string, holds func(limit int64) bool) {
	t.Helper()
	for range 3000 {
		runtime.GC()
		if holds(debug.SetMemoryLimit(-1)) {
			return
		}
		time.Sleep(10 * time.Millisecond)
	}
	t.Fatalf("the limit is %d, want it %s", debug.SetMemoryLimit(-1), want)
}
