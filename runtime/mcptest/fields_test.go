package mcptest

import (
	"encoding/json"
	"testing"

	"gotest.tools/v3/assert"
)

func TestAPatternNamesOnlyFieldsOfTheSchema(t *testing.T) {
	var schema any
	assert.NilError(t, json.Unmarshal([]byte(`{"additionalProperties": false, "properties": {
		"failures": {"items": {"additionalProperties": false, "properties": {"line": {}}}},
		"counts": {"additionalProperties": {"type": "integer"}}}}`), &schema))
	assert.NilError(t, checkFields(schema, `{"failures": ["...", {"line": null}], "counts": {"any": null}}`))
	assert.ErrorContains(t, checkFields(schema, `{"falures": null}`), "result.falures")
	assert.ErrorContains(t, checkFields(schema, `{"failures": ["...", {"lien": null}]}`), "result.failures.lien")
	assert.NilError(t, checkFields(nil, `{"any": null}`))
}

func TestOnlyAFinishedCallThatDidNotFailIsASuccess(t *testing.T) {
	for text, want := range map[string]bool{
		`{"status":"passed"}`: true, `{"total":1}`: true, "plain text": true,
		`{"status":"failed"}`: false, `{"job_id":"j","status":"running"}`: false,
	} {
		assert.Equal(t, Answer{Text: text}.succeeded(), want, text)
	}
}
