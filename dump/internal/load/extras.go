package load

// Files lists those that have been named or read, which no output may replace.
func Files(l *Loaded) []string { return *l.files }

// WhyNoDiff is empty unless a diff was wanted: here, or when the bundle in the input was made.
func WhyNoDiff(l *Loaded, lastGood *LastGood, warn func(string)) string {
	switch {
	case lastGood.Missing == nil:
		return ""
	case l.expectsLastGood():
		warn("the bundle has no diff, since " + lastGood.Missing.Error())
		return lastGood.Missing.Error()
	case l.Bundle != nil:
		return l.Bundle.Manifest.NoDiff
	}
	return ""
}
