package saved

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"strings"

	"github.com/tidwall/gjson"
	kjson "sigs.k8s.io/json"

	"github.com/kicdump/kicdump/filters/internal/admit"
	"github.com/kicdump/kicdump/filters/read/internal/decode"
	"github.com/kicdump/kicdump/filters/read/internal/parse"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/pipeline/object"
)

// IsDocument reports whether JSON is a stage document or a Kong config.
func IsDocument(text []byte) bool {
	return gjson.GetBytes(text, "kicdumpStage").Exists() || gjson.GetBytes(text, "_format_version").Exists()
}

// OpenDocument fills a pass from a stage document or a Kong config.
func OpenDocument(pass *pipeline.Pass, name string, text []byte) (err error) {
	if gjson.GetBytes(text, "_format_version").Exists() {
		pass.Model, err = decodeConfig(text)
		pass.Complete, pass.State = pipeline.Model, pass.Objects
	} else {
		err = openStage(pass, text)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

var errNotAsWritten = errors.New(
	"it is not a stage document as kicdump writes them; write it again with translate --to")

func openStage(pass *pipeline.Pass, text []byte) error {
	var document pipeline.Document
	if json.Unmarshal(text, &document) != nil || hasNull(reflect.ValueOf(document.Model)) {
		return errNotAsWritten
	}
	if document.Stage != pipeline.State && document.Stage != pipeline.Model {
		return errNotAsWritten
	}
	if err := pass.Resume(document.Context); err != nil {
		return err
	}
	for i, encoded := range document.Objects {
		o := decode.Item(parse.Item{JSON: encoded}, "default").Typed
		if o == nil {
			return fmt.Errorf("objects[%d] is no object that the controller reads; correct or remove it", i)
		}
		pass.Objects.Put(o)
	}
	// Someone may have added an object by hand, and the filters count on defaults.
	if err := admit.Defaults.Run(pass); err != nil {
		return err
	}
	maps.Copy(pass.Sources, document.Sources)
	pass.State, pass.Model = pass.Objects.Clone(), document.Model
	pass.Complete, pass.Done = document.Stage, document.Done
	if len(document.Done) > 0 {
		pass.Complete--
	}
	if document.Stage == pipeline.Model && pass.Model == nil {
		pass.Model = &kong.Config{}
	}
	return nil
}

// hasNull reports whether a list of entities, at any depth, has a null for one.
func hasNull(v reflect.Value) bool {
	switch v.Kind() {
	case reflect.Pointer:
		return !v.IsNil() && hasNull(v.Elem())
	case reflect.Struct:
		for _, field := range v.Fields() {
			if field.Kind() == reflect.Slice && hasNull(field) {
				return true
			}
		}
	case reflect.Slice:
		for i := 0; i < v.Len() && v.Type().Elem().Kind() == reflect.Pointer; i++ {
			if v.Index(i).IsNil() || hasNull(v.Index(i)) {
				return true
			}
		}
	}
	return false
}

// decodeConfig makes a model of a config as the controller posts it. Its entities take their origins from their tags.
func decodeConfig(text []byte) (*kong.Config, error) {
	var lists map[string]json.RawMessage
	config := &kong.Config{}
	unknown, err := kjson.UnmarshalStrict(text, config)
	if cmp.Or(err, json.Unmarshal(text, &lists)) != nil || hasNull(reflect.ValueOf(config)) {
		return nil, errNotPosted
	}
	for _, stray := range unknown {
		field, _ := errors.AsType[kjson.FieldError](stray)
		var entities []map[string]any
		name := field.FieldPath()
		if !strings.HasPrefix(name, "_") && json.Unmarshal(lists[name], &entities) != nil {
			return nil, errNotPosted
		}
		for _, fields := range entities {
			config.Custom = append(config.Custom, &kong.CustomEntity{Type: name, Fields: fields})
		}
	}
	for _, entity := range config.Entities() {
		if tags := reflect.ValueOf(entity.Value).Elem().FieldByName("Tags"); tags.IsValid() {
			if ref, ok := kong.Tagged(tags.Interface().([]string)); ok {
				*entity.Origin = kong.From(object.Place{Object: ref})
			}
		}
	}
	return config, nil
}

var errNotPosted = errors.New(
	"it is a Kong config, but not in the form that the controller posts; other forms work with --last-good")
