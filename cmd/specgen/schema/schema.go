// Package schema builds the published JSON Schemas. They are closed and plain
// (no $ref, no unions, one type per property), since hosts break on the rest.
package schema

import (
	"bytes"
	"encoding/json"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/invopop/jsonschema"

	"forgemcp.example/forgemcp/cmd/specgen/model"
)

// Input returns a tool's input schema as compact JSON. A job's tool can be
// called with only job_id, so it publishes no required argument.
func Input(tool *model.Tool) string {
	s := build(tool.In, true)
	dropDistantBounds(s)
	if budget, ok := s.Properties.Get("max_bytes"); ok {
		budget.Minimum = ""
	}
	if tool.Job {
		s.Required = nil
	}
	return encode(s)
}

// dropDistantBounds removes the bounds that no sensible call comes near, since a
// model reads them on every turn. The server still checks them.
func dropDistantBounds(s *jsonschema.Schema) {
	if s == nil || s.Type == "" {
		return
	}
	const distant = 1000
	if most, _ := s.Maximum.Float64(); most >= distant {
		s.Maximum = ""
	}
	if s.Minimum == "0" {
		s.Minimum = ""
	}
	for _, most := range []**uint64{&s.MaxItems, &s.MaxLength} {
		if *most != nil && **most >= distant {
			*most = nil
		}
	}
	dropDistantBounds(s.Items)
	if s.Type == "object" {
		dropDistantBounds(s.AdditionalProperties)
		for property := s.Properties.Oldest(); property != nil; property = property.Next() {
			dropDistantBounds(property.Value)
		}
	}
}

// Output returns a tool's output schema as compact JSON, without descriptions:
// clients validate against it, and models do not read it.
func Output(tool *model.Tool) string {
	s := build(tool.Out, false)
	if tool.Job {
		s.Required = []string{"status", "job_id"}
	}
	return encode(s)
}

// Arguments returns the input schema of a named type.
func Arguments(t *model.Type) string { return encode(build(t, true)) }

// ListOf returns the output schema of a list of a named type.
func ListOf(t *model.Type) string {
	return encode(build(&model.Type{Kind: model.List, Elem: t}, false))
}

// ModelBytes is the size of what a model reads of the tool on every turn.
func ModelBytes(tool *model.Tool) int {
	return len(tool.Name) + len(tool.Description) + len(Input(tool))
}

var jsonTypes = map[model.Kind]string{
	model.String: "string", model.Integer: "integer", model.Number: "number", model.Boolean: "boolean",
	model.List: "array", model.Map: "object", model.Object: "object", model.Open: "object",
}

func build(t *model.Type, described bool) *jsonschema.Schema {
	s := &jsonschema.Schema{Type: jsonTypes[t.Kind], Pattern: t.Pattern}
	for _, value := range t.Enum {
		s.Enum = append(s.Enum, value)
	}
	if s.Type == "object" {
		s.Properties = jsonschema.NewProperties()
	}
	switch t.Kind {
	case model.String:
		s.MinLength, s.MaxLength = count(t.Min), count(t.Max)
	case model.Integer, model.Number:
		s.Minimum, s.Maximum = number(t.Min), number(t.Max)
		if t.ExclusiveMin {
			s.Minimum, s.ExclusiveMinimum = "", s.Minimum
		}
	case model.List:
		s.Items, s.MinItems, s.MaxItems = build(t.Elem, described), count(t.Min), count(t.Max)
	case model.Map:
		s.AdditionalProperties = build(t.Elem, described)
	case model.Open:
		s.AdditionalProperties = jsonschema.TrueSchema
	case model.Object:
		s.AdditionalProperties = jsonschema.FalseSchema
		for _, f := range t.Fields {
			property := build(f.Type, described)
			if described {
				property.Description = f.Doc
			}
			if f.Default != nil {
				property.Default = f.Default
			}
			s.Properties.Set(f.Name, property)
			if f.Required {
				s.Required = append(s.Required, f.Name)
			}
		}
	}
	return s
}

func count(n *float64) *uint64 {
	if n == nil {
		return nil
	}
	return new(uint64(*n))
}

func number(n *float64) json.Number {
	if n == nil {
		return ""
	}
	return json.Number(strconv.FormatFloat(*n, 'f', -1, 64))
}

// encode undoes encoding/json's HTML escapes, which cost a model tokens.
func encode(s *jsonschema.Schema) string {
	data, err := json.Marshal(s)
	if err == nil {
		data, err = jsontext.AppendFormat(nil, data)
	}
	if err != nil {
		panic(err) // the model holds nothing that JSON cannot
	}
	return string(bytes.TrimSpace(data))
}
