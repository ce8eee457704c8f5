package cluster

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
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	kjson "sigs.k8s.io/json"

	"github.com/kicdump/kicdump/filters/read/internal/decode"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/object"
)

// A page is what is kept of one reply to a list, and the token for the next.
type page[T any] struct {
	items []T
	next  string
}

// List reads all pages of the list at a path, and returns the items that keep accepts.
func List[T any](ctx context.Context, c *Client, path string, query url.Values, keep func(*T) bool) ([]*T, error) {
	paged := url.Values{"limit": {"500"}}
	maps.Copy(paged, query)
	return allPages(ctx, c, request{path, paged, asJSON}, func(reply io.Reader) (p page[*T], err error) {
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
func allPages[T any](ctx context.Context, c *Client, r request, read func(io.Reader) (page[T], error)) ([]T, error) {
	r.query = maps.Clone(r.query)
	var all []T
	for restarts := 0; ; {
		var p page[T]
		err := c.get(ctx, r, func(reply io.Reader) (err error) {
			p, err = read(reply)
			return err
		})
		hasExpired := apierrors.IsResourceExpired(err) || apierrors.IsGone(err)
		switch {
		case hasExpired && restarts < 2:
			restarts++
			all = nil
			r.query.Del("continue")
		case hasExpired:
			c.gaveUp.Store(true)
			return nil, err
		case err != nil:
			return nil, err
		case p.next == "":
			return append(all, p.items...), nil
		default:
			all = append(all, p.items...)
			r.query.Set("continue", p.next)
		}
	}
}

// streamItems hands over the items of a JSON list one by one, so that a page is never held whole.
// take must not keep the text.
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
	err := jsonv2.UnmarshalRead(reply, &list,
		jsonv2.WithUnmarshalers(eachItem), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	switch {
	case err != nil: // It may quote the reply.
		return "", errors.New("the reply is cut short, or is no list")
	case list.Items == nil && !strings.HasSuffix(list.Kind, "List"):
		return "", errNotUnderstood
	default:
		return list.Metadata.Continue, nil
	}
}

const protobufMagic = "k8s\x00"

func (c *Client) protobufItems(kind *pipeline.Kind, reply io.Reader, take func(*decode.Object)) (next string, _ error) {
	body, err := io.ReadAll(reply)
	if err != nil {
		return "", err
	}
	list, _, err := c.codecs.UniversalDeserializer().Decode(body, nil, nil)
	paged, isList := list.(metav1.ListInterface)
	if err != nil || !isList {
		return "", errNotUnderstood
	}
	// Each item gets memory of its own, or one that is kept would hold on to its whole page.
	return paged.GetContinue(), meta.EachListItemWithAlloc(list, func(item runtime.Object) error {
		o := decode.Tidy(kind, item.(object.Object))
		take(&decode.Object{Ref: object.RefOf(o), Typed: o})
		return nil
	})
}
