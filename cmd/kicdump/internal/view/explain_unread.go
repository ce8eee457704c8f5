package view

import (
	"fmt"
	"strings"

	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/object"
)

// unreadError says that an object may well exist, if a pattern reaches into what could not be read.
func unreadError(pass *pipeline.Pass, pattern pipeline.Pattern) error {
	parts := strings.Split(pattern.String(), "/")
	kind, namespace := parts[0], parts[1]
	if strings.ContainsAny(namespace, "*?[") {
		namespace = ""
	}
	for _, u := range pass.Unknowns() {
		isMeant := u.Kind == kind || kind == "*" && pipeline.KindNamed(u.Kind) != nil
		if u.Sort == pipeline.UnreadKind && isMeant && u.Covers(object.Ref{Kind: u.Kind, Namespace: namespace}) {
			return fmt.Errorf("%s is unknown, since not every %s could be read (%s); kicdump check says what is unread",
				pattern, u.Kind, u.Reason)
		}
	}
	return nil
}
