package read

import (
	"context"
	"errors"
	"io"
	"maps"
	"net/url"
	"strings"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kjson "sigs.k8s.io/json"
)

// A page is what is kept of one reply to a list, and the token for the next.
type page[T any] struct {
	items []T
	next  string
}

// List reads all pages of the list at a path, and returns the items that keep accepts.
func List[T any](ctx context.Context, c *Cluster, path string, query url.Values, keep func(*T) bool) ([]*T, error) {
	paged := url.Values{"limit": {"500"}}
	maps.Copy(paged, query)
	return allPages(ctx, c, path, paged, asJSON, func(reply io.Reader) (p page[*T], err error) {
		p.next, err = streamItems(reply, func(text []byte) error {
			item := new(T)
			if kjson.UnmarshalCaseSensitivePreserveInts(text, item) != nil {
				return errNotUnderstood
			}
			if keep(item) {
				p.items = append(p.items, item)
			}
			return nil
		})
		return p, err
	})
}

// allPages returns a whole list or nothing. It starts over, at most twice, if a token has expired.
func allPages[T any](ctx context.Context, c *Cluster, path string, query url.Values, accept string, decode func(io.Reader) (page[T], error)) (all []T, _ error) {
	query = maps.Clone(query)
	for restarts := 0; ; {
		var p page[T]
		err := c.get(ctx, path, query, accept, func(reply io.Reader) (err error) {
			p, err = decode(reply)
			return err
		})
		if apierrors.IsResourceExpired(err) || apierrors.IsGone(err) {
			if restarts++; restarts <= 2 {
				all = nil
				query.Del("continue")
				continue
			}
			c.gaveUp.Store(true)
		}
		if err != nil {
			return nil, err
		}
		if all = append(all, p.items...); p.next == "" {
			return all, nil
		}
		query.Set("continue", p.next)
	}
}

// streamItems hands over the items of a JSON list one by one, so that a page is never held whole. take must not keep the text.
func streamItems(reply io.Reader, take func(text []byte) error) (next string, _ error) {
	var list struct {
		Kind     string          `json:"kind"`
		Metadata metav1.ListMeta `json:"metadata"`
		Items    []struct{}      `json:"items"`
	}
	eachItem := jsonv2.UnmarshalFromFunc(func(decoder *jsontext.Decoder, _ *struct{}) error {
		text, err := decoder.ReadValue()
		if err != nil {
			return err
		}
		return take(text)
	})
	switch err := jsonv2.UnmarshalRead(reply, &list, jsonv2.WithUnmarshalers(eachItem), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)); {
	case err != nil: // It may quote the reply.
		return "", errors.New("the reply is cut short, or is no list")
	case list.Items == nil && !strings.HasSuffix(list.Kind, "List"):
		return "", errNotUnderstood
	default:
		return list.Metadata.Continue, nil
	}
}
