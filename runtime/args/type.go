// Package args checks a call's arguments against the spec. It is the one place
// that accepts more than the published schema does.
package args

// Kind is the JSON shape of a Type.
type Kind uint8

// The kinds. Open is any JSON object, passed on unchecked.
const (
	String Kind = iota
	Integer
	Number
	Boolean
	List
	Map
	Object
	Open
)

var kindNames = [...]string{
	String: "a string", Integer: "an integer", Number: "a number", Boolean: "true or false",
	List: "an array", Map: "an object", Object: "an object", Open: "an object",
}

// Type is a value's shape and constraints. The generator writes these tables.
type Type struct {
	Kind    Kind
	Enum    []string
	Pattern string
	// Min and Max bound a number, a string's code points or a list's items.
	Min, Max *Bound

	Elem *Type // of a List or Map
	// NullIsZero lets a Map's null value stand for the zero value.
	NullIsZero bool
	// LoneItem lets one string stand for a List of it.
	LoneItem bool

	Fields []Field // of an Object
}

// Bound is one end of a range.
type Bound struct {
	Value     float64
	Exclusive bool
}

// Field is a member of an Object.
type Field struct {
	Name     string
	Type     Type
	Required bool
	Default  string // JSON, or "" for none
	Aliases  []string
	// TextIs names a later field, which takes a string that is sent for this list.
	TextIs string
	// Path says how the field names files, and is "" if it names none.
	Path PathForm
}

// PathForm is how an argument names files; see @path in spec/meta.cue.
type PathForm string

// The forms.
const (
	PathValue PathForm = "value"
	PathKeys  PathForm = "keys"
	PathPatch PathForm = "patch"
)

// Field returns the member with the name, or nil.
func (t *Type) Field(name string) *Field {
	for i := range t.Fields {
		if t.Fields[i].Name == name {
			return &t.Fields[i]
		}
	}
	return nil
}

func (t *Type) fieldNames() []string {
	names := make([]string, len(t.Fields))
	for i, f := range t.Fields {
		names[i] = f.Name
	}
	return names
}
