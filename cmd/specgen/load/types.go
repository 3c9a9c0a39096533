package load

import (
	"cmp"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/ast"

	"forgemcp.example/forgemcp/cmd/specgen/model"
)

// namedType reads a top-level definition, once.
func (l *loader) namedType(definition string) *model.Type {
	v := at(l.root, definition)
	if t, seen := l.named[definition]; seen {
		if t == nil {
			l.reject(v, "contains itself; publish a tree as a flat list with depth")
			return &model.Type{Kind: model.Open}
		}
		return t
	}
	l.named[definition] = nil
	var t model.Type
	if v.IncompleteKind() == cue.StructKind && !isMap(v) {
		t = *l.object(v)
	} else {
		t = *l.typeOf(v)
	}
	if t.Kind != model.Object && len(t.Enum) == 0 {
		// Only objects and alternatives become Go types; the rest is shorthand.
		delete(l.named, definition)
		return &t
	}
	t.Name, t.Doc, t.File = definition[1:], docOf(v), fileOf(v)
	l.named[definition] = &t
	return &t
}

// definitionOf returns "#T" when v is a plain reference to a top-level definition.
func definitionOf(v cue.Value) string {
	_, path := v.ReferencePath()
	if selectors := path.Selectors(); len(selectors) == 1 && selectors[0].IsDefinition() {
		return selectors[0].String()
	}
	return ""
}

// conjuncts flattens v into the terms that are joined by &. A default is left
// out, and a reference is followed unless it names a top-level definition.
func conjuncts(v cue.Value) []cue.Value {
	if definitionOf(v) != "" {
		return []cue.Value{v}
	}
	if root, path := v.ReferencePath(); len(path.Selectors()) > 0 {
		return conjuncts(root.LookupPath(path))
	}
	v = cue.Dereference(v) // A let has no path, and its constraints would otherwise go unseen.
	op, operands := v.Expr()
	if op == cue.OrOp {
		// In "*default | constraint", the concrete operand is the default.
		var open []cue.Value
		for _, operand := range operands {
			if !operand.IsConcrete() {
				open = append(open, operand)
			}
		}
		if _, has := defaultOf(v); has && len(operands) == 2 && len(open) == 1 {
			return conjuncts(open[0])
		}
	}
	if _, has := defaultOf(v); has && op == cue.NoOp && len(operands) == 1 {
		if _, still := defaultOf(operands[0]); !still {
			return conjuncts(operands[0])
		}
	}
	if op != cue.AndOp {
		return []cue.Value{v}
	}
	var terms []cue.Value
	for _, operand := range operands {
		terms = append(terms, conjuncts(operand)...)
	}
	return terms
}

// defaultOf returns the default of a scalar. CUE also gives every open list
// one, which the spec does not mean.
func defaultOf(v cue.Value) (cue.Value, bool) {
	value, has := v.Default()
	return value, has && v.IncompleteKind()&(cue.ListKind|cue.StructKind) == 0
}

func isMap(v cue.Value) bool { return v.Allows(cue.AnyString) }

var scalarKinds = map[cue.Kind]model.Kind{
	cue.StringKind: model.String, cue.IntKind: model.Integer, cue.NumberKind: model.Number, cue.BoolKind: model.Boolean,
}

func (l *loader) typeOf(v cue.Value) *model.Type {
	terms := conjuncts(v)
	if definition := definitionOf(terms[0]); definition != "" && len(terms) == 1 {
		return l.namedType(definition)
	}
	t := &model.Type{Kind: scalarKinds[v.IncompleteKind()]}
	for _, term := range terms {
		switch kind := term.IncompleteKind(); {
		case kind == cue.StructKind:
			return l.mapType(v)
		case kind == cue.ListKind && !isCall(term):
			if definition := definitionOf(term); definition != "" {
				term = at(l.root, definition)
			}
			if elem := term.LookupPath(cue.MakePath(cue.AnyIndex)); elem.Exists() {
				t.Kind, t.Elem = model.List, l.typeOf(elem)
			}
		}
	}
	if t.Kind == "" {
		l.reject(v, "must have one type: string, int, number, bool, [...T], a map or a named struct")
		return &model.Type{Kind: model.Open}
	}
	for _, term := range terms {
		l.constrain(t, term)
	}
	return t
}

func (l *loader) mapType(v cue.Value) *model.Type {
	fields, _ := v.Fields(cue.Optional(true))
	if !isMap(v) || fields.Next() {
		l.reject(v, "an object here must be a plain reference to a top-level definition, such as #Location")
		return &model.Type{Kind: model.Open}
	}
	elem := v.LookupPath(cue.MakePath(cue.AnyString))
	if !elem.Exists() || elem.IncompleteKind() == cue.TopKind {
		return &model.Type{Kind: model.Open}
	}
	return &model.Type{Kind: model.Map, Elem: l.typeOf(elem)}
}

// object reads a struct's fields, and notes which come from embedded types.
func (l *loader) object(v cue.Value) *model.Type {
	t := &model.Type{Kind: model.Object}
	it, err := v.Fields(cue.Optional(true))
	l.check(v, err)
	for err == nil && it.Next() {
		t.Fields = append(t.Fields, l.field(it.Selector(), it.Value()))
	}
	for _, term := range conjuncts(v) {
		if definition := definitionOf(term); definition != "" {
			embed(t, l.namedType(definition))
		}
	}
	// CUE gives no conjunct for a type that is all that a struct holds.
	if elements := written(v); len(elements) == 1 {
		if name := embeddedName(elements[0]); name != "" {
			embed(t, l.namedType(name))
		}
	}
	order := l.writtenOrder(v)
	rank := func(f *model.Field) uint { return uint(slices.Index(order, f.Name)) }
	slices.SortStableFunc(t.Fields, func(a, b *model.Field) int { return cmp.Compare(rank(a), rank(b)) })
	return t
}

// writtenOrder names a struct's fields as they stand in the source. CUE moves
// embedded ones, and the order is what a reader of the result sees first.
func (l *loader) writtenOrder(v cue.Value) (names []string) {
	for _, element := range written(v) {
		if field, ok := element.(*ast.Field); ok {
			name, _, _ := ast.LabelName(field.Label)
			names = append(names, name)
		} else if name := embeddedName(element); name != "" {
			names = append(names, l.writtenOrder(at(l.root, name))...)
		}
	}
	return names
}

// written returns the elements of a struct's literal.
func written(v cue.Value) []ast.Decl {
	source := v.Source()
	if field, ok := source.(*ast.Field); ok {
		source = field.Value
	}
	if literal, ok := source.(*ast.StructLit); ok {
		return literal.Elts
	}
	return nil
}

func embeddedName(element ast.Decl) string {
	if embedded, ok := element.(*ast.EmbedDecl); ok {
		if ident, ok := embedded.Expr.(*ast.Ident); ok {
			return ident.Name
		}
	}
	return ""
}

// embed marks the fields that t takes from base, unless t narrows any of them.
func embed(t, base *model.Type) {
	for _, inherited := range base.Fields {
		own := t.Field(inherited.Name)
		if own == nil || own.From != nil || own.Required != inherited.Required || !reflect.DeepEqual(own.Type, inherited.Type) {
			return
		}
	}
	for _, inherited := range base.Fields {
		t.Field(inherited.Name).From = base
	}
}

func (l *loader) field(selector cue.Selector, v cue.Value) *model.Field {
	f := &model.Field{
		Name:     selector.Unquoted(),
		Doc:      docOf(v),
		Type:     l.typeOf(v),
		Required: selector.ConstraintType() == cue.RequiredConstraint,
	}
	value, hasDefault := defaultOf(v)
	if regular := selector.ConstraintType() == 0; regular != hasDefault {
		l.reject(v, `must be written "name!: T", "name?: T" or "name: *default | T"`)
	} else if hasDefault {
		l.setDefault(f, value, v)
	}
	for _, attr := range v.Attributes(cue.FieldAttr) {
		switch attr.Name() {
		case "zero":
			f.Zero = true
		case "null_is_zero":
			f.NullIsZero = true
		case "lone_item":
			f.LoneItem = true
		case "verbatim":
			f.Verbatim = true
		case "exit_code":
			if f.ExitCode = true; f.Type.Kind != model.Integer {
				l.reject(v, "takes @exit_code() only on an int")
			}
		case "path":
			f.Path = cmp.Or(attr.Contents(), "value")
			if !canNameFiles(f) {
				l.reject(v, "takes @path() on a string or a list of them, @path(keys) on a map, or @path(patch) on a string")
			}
		case "text_is":
			f.TextIs = attr.Contents()
		case "alias":
			for i := range attr.NumArgs() {
				f.Aliases = append(f.Aliases, strings.TrimSpace(attr.RawArg(i)))
			}
		default:
			l.reject(v, "has the unknown attribute @%s", attr.Name())
		}
	}
	return f
}

func canNameFiles(f *model.Field) bool {
	switch t := f.Type; f.Path {
	case "value":
		return t.Kind == model.String || t.Kind == model.List && t.Elem.Kind == model.String
	case "keys":
		return t.Kind == model.Map
	default:
		return f.Path == "patch" && t.Kind == model.String
	}
}

// docOf returns the comment above the field itself, not that of its type.
func docOf(v cue.Value) string {
	groups := v.Doc()
	if source, ok := v.Source().(*ast.Field); ok {
		groups = ast.Comments(source)
	}
	for _, group := range groups {
		if group.Doc {
			return strings.Join(strings.Fields(group.Text()), " ")
		}
	}
	return ""
}

func fileOf(v cue.Value) string {
	return strings.TrimSuffix(filepath.Base(v.Pos().Filename()), ".cue")
}
