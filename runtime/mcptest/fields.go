package mcptest

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
)

// checkFields refuses a pattern that names a field which the output schema, if there is one,
// does not have. Such a field is always absent, so a pattern that wants it absent could not fail.
func checkFields(schema any, pattern string) error {
	var want any
	if err := json.Unmarshal([]byte(pattern), &want); err != nil {
		return fmt.Errorf("the pattern %s is not JSON: %w", pattern, err)
	}
	return checkFieldsAt("result", schema, want)
}

func checkFieldsAt(path string, schema, want any) error {
	keywords, _ := schema.(map[string]any)
	switch want := want.(type) {
	case []any:
		for _, item := range want {
			if err := checkFieldsAt(path, keywords["items"], item); err != nil {
				return err
			}
		}
	case map[string]any:
		properties, _ := keywords["properties"].(map[string]any)
		for _, name := range slices.Sorted(maps.Keys(want)) {
			member, declared := properties[name]
			if !declared {
				member = keywords["additionalProperties"]
			}
			if member == false {
				return fmt.Errorf("the pattern names %s.%s, which the tool's output schema does not have", path, name)
			}
			if err := checkFieldsAt(path+"."+name, member, want[name]); err != nil {
				return err
			}
		}
	}
	return nil
}
