package flags

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/kicdump/kicdump/cmd/kicdump/internal/help"
	"github.com/kicdump/kicdump/dump"
	"github.com/kicdump/kicdump/pipeline"
)

// ParseIgnores takes CODE and CODE=KIND/NS/NAME.
func ParseIgnores(texts []string) ([]dump.Ignore, error) {
	var ignores []dump.Ignore
	for _, text := range texts {
		code, objects, narrowed := strings.Cut(text, "=")
		if err := checkCode(code); err != nil {
			return nil, fmt.Errorf("--ignore: %w", err)
		}
		one := dump.Ignore{Source: "--ignore " + text, Code: code}
		if narrowed {
			pattern, err := pipeline.ParsePattern(objects)
			if err != nil {
				return nil, fmt.Errorf("--ignore: %w", err)
			}
			one.Objects = &pattern
		}
		ignores = append(ignores, one)
	}
	return ignores, nil
}

func checkCode(code string) error {
	if slices.Contains(CodeNames(), code) {
		return nil
	}
	return errors.New("there is no such code; " + help.DidYouMean(code, CodeNames(), "docs/findings.md lists them"))
}
