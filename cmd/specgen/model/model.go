// Package model is the spec as plain Go values: what load reads from CUE, and
// all that the emitters see.
package model

import (
	"encoding/json"
	"slices"
)

// Spec is the whole surface. Every list is in a stable order.
type Spec struct {
	Limits   []Limit
	Errors   []Error
	Toolsets []*Toolset
	Types    []*Type // the named types
	Skill    Skill

	Resources             []Resource
	Prompts               []Prompt
	Opening, Instructions []Sentence
}

// Limit mirrors #Limit in spec/meta.cue.
type Limit struct {
	Name  string
	Value int64  `json:"value"`
	Unit  string `json:"unit"`
	Doc   string `json:"doc"`
}

// Error mirrors #Error.
type Error struct {
	Name string
	Doc  string `json:"doc"`
	Hint string `json:"hint"`
}

// Toolset mirrors #Toolset.
type Toolset struct {
	Name       string
	Doc        string  `json:"doc"`
	Enabled    string  `json:"enabled"`
	ModelBytes int     `json:"model_bytes"`
	Tools      []*Tool `json:"-"`
}

// Tool mirrors #Tool. In and Out include the fields that the runtime adds.
type Tool struct {
	Name        string
	Title       string    `json:"title"`
	Description string    `json:"description"`
	Effect      string    `json:"effect"`
	Method      string    `json:"method"`
	Destructive bool      `json:"destructive"`
	Compact     bool      `json:"compact"`
	Job         bool      `json:"job"`
	Immediate   bool      `json:"immediate"`
	Forwards    bool      `json:"forwards"`
	Unrouted    bool      `json:"unrouted"`
	Unrecorded  bool      `json:"unrecorded"`
	Content     bool      `json:"content"`
	Approval    bool      `json:"approval"`
	Flag        string    `json:"flag"`
	App         string    `json:"app"`
	Budget      int       `json:"budget"`
	Shed        []Shed    `json:"shed"`
	Examples    []Example `json:"-"`
	In, Out     *Type     `json:"-"`
	Probes      []Probe   `json:"-"`
}

// Shed mirrors #Shed.
type Shed struct {
	Field  string `json:"field"`
	Keep   int    `json:"keep"`
	Drop   string `json:"drop"`
	Resume string `json:"resume"`
	Hint   string `json:"hint"`
}

// Example mirrors #Example. Result may be nil.
type Example struct {
	Doc               string
	Arguments, Result json.RawMessage
}

// Probe is a set of arguments at or just past a boundary, with CUE's verdict.
type Probe struct {
	Arguments string
	Valid     bool
}

// Kind is the JSON shape of a Type.
type Kind string

// The kinds, named as the constants of runtime/args are.
const (
	String  Kind = "String"
	Integer Kind = "Integer"
	Number  Kind = "Number"
	Boolean Kind = "Boolean"
	List    Kind = "List"
	Map     Kind = "Map"
	Object  Kind = "Object"
	Open    Kind = "Open" // any JSON object
)

// Type is a value's shape and constraints.
type Type struct {
	Kind Kind
	// Name is set for a top-level definition, with its Doc and the spec File
	// (without ".cue") that declares it.
	Name, Doc, File string

	Enum    []string
	Pattern string
	// Min and Max bound a number, a string's code points or a list's items.
	Min, Max     *float64
	ExclusiveMin bool

	Elem   *Type    // of a List or Map
	Fields []*Field // of an Object
}

// Field is a member of an Object.
type Field struct {
	Name, Doc string
	Type      *Type
	Required  bool
	Default   json.RawMessage
	Aliases   []string
	// Zero means that the zero value differs from absence.
	Zero bool
	// NullIsZero means that a null value in this map reads as the zero value.
	NullIsZero bool
	// LoneItem means that one string reads as this list with one item.
	LoneItem bool
	// TextIs names the field that takes a string which is sent for this one.
	TextIs string
	// Path says how an argument names files: "value", "keys" or "patch". It is "" if it names none.
	Path string
	// Verbatim means that secrets in it are not redacted.
	Verbatim bool
	// ExitCode means that a value other than zero makes the call a failure in the record of calls.
	ExitCode bool
	// From is the embedded named type that the field comes from, if any.
	From *Type
}

// Field returns the member with the name, or nil.
func (t *Type) Field(name string) *Field {
	if i := slices.IndexFunc(t.Fields, func(f *Field) bool { return f.Name == name }); i >= 0 {
		return t.Fields[i]
	}
	return nil
}

// Shared reports whether a named type belongs to gen/wire.
func (t *Type) Shared() bool { return t.File == "types" }
