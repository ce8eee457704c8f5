package edge_test

import (
	"testing"

	"github.com/kicdump/kicdump/filters/internal/ruletest"
)

func TestCases(t *testing.T) { ruletest.Run(t) }
