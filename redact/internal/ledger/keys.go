package ledger

import (
	"strings"

	"github.com/kicdump/kicdump/redact/internal/words"
)

// A Suspect is a piece of kept text that looks like a key.
type Suspect struct {
	Text, Place string
	// MayBeID is set for one that stays if the input has it as an ID too.
	MayBeID bool
}

// keyLike settles which suspects are keys.
func (r *Ledger) keyLike() (leaks []leak) {
	ids, seen := r.idsInUse(), map[string]bool{}
	for _, s := range r.Suspects {
		if seen[s.Text] || s.MayBeID && ids[s.Text] {
			continue
		}
		seen[s.Text] = true
		// An expression has the name of a header in lower case, and with underscores.
		lower := strings.ToLower(s.Text)
		spellings := []string{lower, strings.ReplaceAll(lower, "-", "_")}
		isParameter := strings.Contains(s.Place, ".queryParams[") && !strings.Contains(s.Text, "-")
		leaks = append(leaks, leak{text: s.Text, place: s.Place, spellings: spellings, takesNoHyphen: isParameter})
		r.KeepOut(Secret{s.Text, s.Place, true})
	}
	r.Suspects = nil
	return leaks
}

// idsInUse holds the IDs that stand where IDs belong: in an object's name or UID, a custom ID or a plugin's config.
func (r *Ledger) idsInUse() map[string]bool {
	ids, doubted := map[string]bool{}, map[string]bool{}
	for _, s := range r.Suspects {
		if s.MayBeID {
			doubted[s.Place] = true
		}
	}
	if len(doubted) == 0 {
		return nil
	}
	add := func(text string) {
		for _, id := range words.IDs(text) {
			ids[id] = true
		}
	}
	for _, text := range r.Kept {
		if !doubted[text.Place] && PathIn(text.Value) == "" {
			add(text.Value)
		}
	}
	for _, o := range r.Input.All() {
		add(o.GetNamespace() + " " + o.GetName() + " " + string(o.GetUID()))
	}
	return ids
}
