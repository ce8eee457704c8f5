package condition

import (
	"errors"
	"sync"
	"time"

	"github.com/dlclark/regexp2"
)

const (
	regexTimeout = 250 * time.Millisecond
	regexBudget  = time.Second
	// A match that is as quick as this does not count, so that no number of healthy ones uses up the budget.
	quickMatch = 2 * time.Millisecond
)

var (
	errTimeout = errors.New("takes too long on this request")
	errBudget  = errors.New("was not tried, since others have used up the time for backtracking")
)

// A budget bounds the time that one engine spends on regular expressions that backtrack.
type budget struct{ spent time.Duration }

// timedOut holds the matches that took too long, since a run builds many routers of the same routes.
var timedOut sync.Map

func (b *budget) match(re *regexp2.Regexp, subject string) (*regexp2.Match, error) {
	if b.spent >= regexBudget {
		return nil, errBudget
	}
	key := [2]string{re.String(), subject}
	if _, isSlow := timedOut.Load(key); !isSlow {
		started := time.Now()
		found, err := re.FindStringMatch(subject)
		if err == nil {
			b.spent += max(0, time.Since(started)-quickMatch)
			return found, nil
		}
		timedOut.Store(key, true)
	}
	b.spent += regexTimeout
	return nil, errTimeout
}

// IsOutOfTime reports whether an error of [Engine.Find] is for lack of time.
func IsOutOfTime(err error) bool { return errors.Is(err, errTimeout) || errors.Is(err, errBudget) }
