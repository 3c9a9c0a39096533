package shard

// Kind says what a symbol is. The values are those of clangd 14 to 21; a later
// one has more before Enum, which Renumber allows for.
type Kind uint8

// The kinds that C and C++ have.
const (
	Unknown        Kind = 0
	Namespace      Kind = 2
	NamespaceAlias Kind = 3
	Macro          Kind = 4
	Enum           Kind = 5
	Struct         Kind = 6
	Class          Kind = 7
	Union          Kind = 10
	TypeAlias      Kind = 11
	Function       Kind = 12
	Variable       Kind = 13
	Field          Kind = 14
	Enumerator     Kind = 15
	Method         Kind = 16
	StaticMethod   Kind = 18
	StaticField    Kind = 21
	Constructor    Kind = 22
	Destructor     Kind = 23
	Conversion     Kind = 24
	Using          Kind = 26
	Concept        Kind = 30
)

// Renumber converts a kind from a clangd that gives a function the kind passed.
func (k Kind) Renumber(function Kind) Kind {
	if shift := function - Function; k > Macro+shift {
		return k - shift
	}
	return k
}

// IsClass is also true of a struct and a union.
func (k Kind) IsClass() bool { return k == Struct || k == Class || k == Union }

// IsFunction is true of whatever has parameters.
func (k Kind) IsFunction() bool {
	return k == Function || k == Method || k == StaticMethod || k == Constructor || k == Destructor || k == Conversion
}

// String is the kind's name in an answer.
func (k Kind) String() string {
	switch k {
	case Namespace, NamespaceAlias:
		return "namespace"
	case Macro:
		return "macro"
	case Enum:
		return "enum"
	case Struct:
		return "struct"
	case Class, Union, TypeAlias:
		return "class"
	case Function, Conversion:
		return "function"
	case Variable, StaticField:
		return "variable"
	case Field:
		return "field"
	case Enumerator:
		return "enum_member"
	case Method, StaticMethod:
		return "method"
	case Constructor, Destructor:
		return "constructor"
	case Concept:
		return "interface"
	}
	return "unknown"
}
