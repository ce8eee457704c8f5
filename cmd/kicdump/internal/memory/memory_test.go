package memory

import (
	"runtime"
	"runtime/debug"
	"testing"
	"time"
)

const mebibyte = 1 << 20

func TestTheLimitLeavesRoomAboveWhatIsLive(t *testing.T) {
	for _, c := range []struct{ live, allocated, want int64 }{
		{live: 0, allocated: 0, want: budget / mebibyte},
		{live: 190, allocated: 800, want: budget / mebibyte},
		{live: 900, allocated: 900, want: 1200},
		{live: 900, allocated: 4000, want: 1400},
		{live: 900, allocated: 90_000, want: 1620},
	} {
		if got := limitFor(c.live*mebibyte, c.allocated*mebibyte) / mebibyte; got != c.want {
			t.Errorf("with %d MiB live of %d allocated, the limit is %d, want %d", c.live, c.allocated, got, c.want)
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
	const ceiling = 5 * budget / 2
	debug.SetMemoryLimit(ceiling)
	Pace()
	large := make([]byte, 2*budget) // Pages that are never touched cost nothing.
	collectUntil(t, "at $GOMEMLIMIT", func(limit int64) bool { return limit == ceiling })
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
