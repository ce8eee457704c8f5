package decode

import (
	"strings"
	"testing"
)

func TestPanicInAWorkerKeepsItsValue(t *testing.T) {
	err := InParallel([]string{"CANARY"}, func(secret string) { panic(secret) })
	if err == nil || strings.Contains(err.Error(), "CANARY") {
		t.Errorf("got %v", err)
	}
}
