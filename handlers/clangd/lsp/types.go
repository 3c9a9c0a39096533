package lsp

import (
	"cmp"
	"encoding/json"
	"strings"
)

// Object is a request's parameters.
type Object = map[string]any

// Position counts from 0, and in UTF-16 units.
type Position struct {
	Line      int `json:"line"`
	Character int `json:"character"`
}

// Compare orders positions as in the text.
func (p Position) Compare(other Position) int {
	return cmp.Or(p.Line-other.Line, p.Character-other.Character)
}

// Range excludes its end.
type Range struct {
	Start Position `json:"start"`
	End   Position `json:"end"`
}

// Touches reports whether p is in the range or at its end.
func (r Range) Touches(p Position) bool { return r.Start.Compare(p) <= 0 && p.Compare(r.End) <= 0 }

// Location is a range in a file.
type Location struct {
	URI   URI   `json:"uri"`
	Range Range `json:"range"`
}

// TextEdit replaces a range.
type TextEdit struct {
	Range   Range  `json:"range"`
	NewText string `json:"newText"`
}

// WorkspaceEdit is a set of edits to several files.
type WorkspaceEdit struct {
	Changes map[URI][]TextEdit `json:"changes"`
}

// Diagnostic is a problem in a document. clangd finds its fixes again by its
// range and message.
type Diagnostic struct {
	Range    Range           `json:"range"`
	Severity int             `json:"severity"`
	Code     json.RawMessage `json:"code,omitempty"`
	Source   string          `json:"source,omitempty"`
	Message  string          `json:"message"`
	Related  []Related       `json:"relatedInformation,omitempty"`
}

// Related is a diagnostic's note.
type Related struct {
	Location Location `json:"location"`
	Message  string   `json:"message"`
}

// Markup is text for a person to read.
type Markup struct {
	Value string `json:"value"`
}

// DocumentSymbol is a node of a file's outline.
type DocumentSymbol struct {
	Name           string           `json:"name"`
	Detail         string           `json:"detail"`
	Kind           SymbolKind       `json:"kind"`
	Range          Range            `json:"range"`
	SelectionRange Range            `json:"selectionRange"`
	Children       []DocumentSymbol `json:"children"`
}

// SymbolDetails is an answer to clangd's textDocument/symbolInfo, which knows
// only the translation unit.
type SymbolDetails struct {
	Name        string    `json:"name"`
	Container   string    `json:"containerName"`
	USR         string    `json:"usr"`
	ID          string    `json:"id"`
	Declaration *Location `json:"declarationRange"`
	Definition  *Location `json:"definitionRange"`
}

// Qualify joins a scope, which may be empty, and a name.
func Qualify(scope, name string) string {
	if scope == "" {
		return name
	}
	return strings.TrimSuffix(scope, "::") + "::" + name
}

// SymbolKind says what a symbol is.
type SymbolKind int

var kindNames = [...]string{
	"unknown", "file", "module", "namespace", "package", "class", "method", "property", "field", "constructor",
	"enum", "interface", "function", "variable", "constant", "macro", "number", "boolean", "array", "object",
	"key", "macro", "enum_member", "struct", "event", "operator", "type_parameter",
}

// String is the kind's name. clangd reports macros as strings, and their
// expansions as nulls.
func (k SymbolKind) String() string {
	if k < 0 || int(k) >= len(kindNames) {
		k = 0
	}
	return kindNames[k]
}

// SymbolKinds lists every kind, for a client's capabilities.
func SymbolKinds() (kinds []SymbolKind) {
	for k := range kindNames[1:] {
		kinds = append(kinds, SymbolKind(k+1))
	}
	return kinds
}
