package read

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/kong"
)

// Schemas adds to a pass the schemas in a folder: plugins/NAME.json and entities/NAME.json, as the Admin API serves
// them.
func Schemas(pass *pipeline.Pass, folder string) error {
	adders := map[string]func(string, *kong.Field){
		"plugins":  pass.Schemas.AddPlugin,
		"entities": pass.Schemas.AddEntity,
	}
	found := 0
	for kind, add := range adders {
		entries, _ := os.ReadDir(filepath.Join(folder, kind)) // Either may be absent.
		for _, entry := range entries {
			name, isJSON := strings.CutSuffix(entry.Name(), ".json")
			if !isJSON {
				continue
			}
			schema, err := readSchema(filepath.Join(folder, kind, entry.Name()))
			if err != nil {
				return err
			}
			add(name, schema)
			found++
		}
	}
	if found == 0 {
		return fmt.Errorf("%s: it contains no plugins/NAME.json or entities/NAME.json; check the path", folder)
	}
	return nil
}

func readSchema(path string) (*kong.Field, error) {
	files, err := Reader{}.Unpack(path)
	if err != nil {
		return nil, err
	}
	var schema kong.Field
	if len(files) != 1 || json.Unmarshal(files[0].Data, &schema) != nil || len(schema.Fields) == 0 {
		const advice = "save the reply to GET /schemas/plugins/NAME, or GET /schemas/NAME"
		return nil, fmt.Errorf("%s: it is not a schema; %s", path, advice)
	}
	return &schema, nil
}
