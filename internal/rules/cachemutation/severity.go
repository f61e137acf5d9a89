package cachemutation

import (
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/finding"
)

// grade is the table under "Levels" in the rule's page. The first row that fits counts.
// The harm goes on from "this changes a field of the object".
func grade(f *program.Func, l *loan) (level finding.Level, harm string) {
	const (
		cached  = "which belongs to the informer's cache, so "
		crashes = "the write to one of its maps ends the process whenever another goroutine is reading that"
	)
	switch {
	case l.isGone:
		return finding.Warning, "which the informer shares among its handlers, so if another one reads it, the two race"
	case mayCountOnTheCache(f, l):
		return finding.Warning, cached + "if it has another reader, that one races with the change"
	case l.mapWrite(f) != nil && l.sentBy != nil:
		return finding.Error, cached + crashes + ", and the change stays in the cache even if the server refuses it"
	case l.mapWrite(f) != nil:
		return finding.Error, cached + crashes
	case l.setsVersion:
		return finding.Error, cached + "later updates from the cache carry the wrong version"
	case l.doesMoreThanTidy && l.sentBy != nil && !isSentAgain(f, l):
		return finding.Error, cached + "other readers and the next retry see the change even when the write fails"
	}
	return finding.Warning, cached + "if it has another reader, that one sees a change that the server may never get"
}
