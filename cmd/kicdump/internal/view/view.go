// Package view prints results: findings, diffs, explanations and the like. It draws no conclusions of its own.
package view

import (
	"github.com/kicdump/kicdump/cmd/kicdump/internal/terminal"
	"github.com/kicdump/kicdump/pipeline"
)

var severityStyles = map[pipeline.Severity]terminal.Style{
	pipeline.Rejected: terminal.BoldRed,
	pipeline.Dropped:  terminal.BoldMagenta,
	pipeline.Warning:  terminal.BoldYellow,
	pipeline.Info:     terminal.Bold,
}

// where returns the items that pass a test.
func where[T any](items []T, test func(T) bool) []T {
	var passed []T
	for _, item := range items {
		if test(item) {
			passed = append(passed, item)
		}
	}
	return passed
}
