package report

import (
	"fmt"
	"time"
)

// A write is one line of the history.
type write struct {
	Time    string   `json:"time"`
	Object  objectID `json:"object"`
	Manager string   `json:"manager"`
	What    string   `json:"what"`
}

// mostWrites keeps the history of a large cluster from being most of its page.
const mostWrites = 2000

func (b *builder) addTimeline() {
	changes := b.page.History.Changes
	for _, c := range changes[:min(len(changes), mostWrites)] {
		b.Timeline = append(b.Timeline, write{c.Time.Format(time.RFC3339), b.id(c.Object), c.Manager, c.What})
	}
	b.TimelineNotes = b.page.History.Notes
	if len(changes) > mostWrites {
		b.TimelineNotes = append([]string{fmt.Sprintf(onlyNewest, mostWrites, len(changes))}, b.TimelineNotes...)
	}
}
