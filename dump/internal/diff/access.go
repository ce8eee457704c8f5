package diff

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kicdump/kicdump/dump/internal/analysis"
	"github.com/kicdump/kicdump/dump/internal/follow"
	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/pipeline/router"
)

// An accessChange is a change in who gets into a route.
type accessChange struct {
	before, after string
	opens         bool
	// lost and gained are nil if no consumer does, or if that is not known.
	lost, gained *follow.Consumers
}

// compareAccess is nil if the same clients get in.
func (t *trafficDiffer) compareAccess(before, after *router.Route, was, is router.Access) *accessChange {
	change := &accessChange{opens: !was.Open && len(was.Auth) > 0 && is.IsPublic()}
	then, isThenKnown := t.before.Admitted(before)
	now, isNowKnown := t.after.Admitted(after)
	areAllRead := !t.before.ConsumersUnknown && !t.after.ConsumersUnknown && !t.keysExpire
	if isThenKnown && isNowKnown && areAllRead && !was.Open && !is.Open {
		change.lost, change.gained = t.shift(then, now), t.shift(now, then)
	}
	isSame := was.Open == is.Open && was.Either == is.Either
	for _, lists := range [][2][]string{
		{was.Auth, is.Auth}, {was.Unknown, is.Unknown},
		{was.Allow, is.Allow}, {was.Deny, is.Deny}, {was.From, is.From}, {was.NotFrom, is.NotFrom},
	} {
		isHidden := t.blind && analysis.IsPlaceholder(fmt.Sprint(lists))
		isSame = isSame && (isHidden || sets.New(lists[0]...).Equal(sets.New(lists[1]...)))
	}
	if isSame && change.lost == nil && change.gained == nil {
		return nil
	}
	change.before, change.after = tellAccess(t.before.Shown(before, was)), tellAccess(t.after.Shown(after, is))
	return change
}

// tellAccess leaves out a plugin that answers whoever gets in, since the status tells of that.
func tellAccess(access router.Access) string {
	access.EndedBy = ""
	return strings.Join(access.Describe(nil, -1), ", ")
}

// A consumerList tells the lists apart that a router gives for many routes.
type consumerList struct {
	first  **kong.Consumer
	length int
}

func listOf(consumers []*kong.Consumer) consumerList {
	if len(consumers) == 0 {
		return consumerList{}
	}
	return consumerList{&consumers[0], len(consumers)}
}

// shift gives the consumers that are in one list and not in another, or nil.
func (t *trafficDiffer) shift(in, notIn []*kong.Consumer) *follow.Consumers {
	key := [2]consumerList{listOf(in), listOf(notIn)}
	if _, isKnown := t.shifts[key]; !isKnown {
		names := sets.New[string]()
		for _, consumer := range in {
			names.Insert(consumer.Name())
		}
		for _, consumer := range notIn {
			names.Delete(consumer.Name())
		}
		t.shifts[key] = nil
		if names.Len() > 0 {
			t.shifts[key] = t.shownConsumers(sets.List(names))
		}
	}
	return t.shifts[key]
}

func (t *trafficDiffer) shownConsumers(names []string) *follow.Consumers {
	consumers := follow.ConsumersNamed(names)
	consumers.Names = t.shownNames("consumers", "username", consumers.Names)
	return consumers
}
