package objects

import (
	"strings"

	"github.com/ianlancetaylor/demangle"

	"forgemcp.example/forgemcp/runtime/lazy"
)

// description is what a symbol's name says.
type description struct {
	Function
	function   bool // The name is a function's, or has C linkage and may be.
	conversion bool
	thunk      bool
	variant    byte // The digit of a constructor's or destructor's variant, as in D0, or 0.
}

// maxText keeps a type, whose text can be exponentially longer than its mangled form, to 64 KiB.
var maxText = demangle.MaxLength(16)

func (s *symbol) description() *description {
	if s.described == nil {
		s.described = describe(s.name)
	}
	return s.described
}

var (
	thunkPrefix   = lazy.Regexp(`^_ZTc?(hn?\d+_|vn?\d+_n?\d+_){1,2}`)
	variantMarker = lazy.Regexp(`CI?[1-5]|D[0-5]`)
)

// withoutSuffix removes what compilers and linkers add to a name, such as ".cold" or "@VERSION".
func withoutSuffix(name string) string {
	if i := strings.IndexAny(name, ".@"); i > 0 {
		return name[:i]
	}
	return name
}

func describe(name string) *description {
	name = withoutSuffix(name)
	d := &description{}
	if prefix := thunkPrefix.Get().FindString(name); prefix != "" {
		name, d.thunk = "_Z"+name[len(prefix):], true
	}
	d.Symbol, d.Name = name, name
	tree := parse(name)
	if tree == nil {
		d.function = !strings.HasPrefix(name, "_ZT") && !strings.HasPrefix(name, "_ZG")
		return d
	}
	var path namePath
	path.add(tree)
	if path.signature == nil || len(path.names) == 0 {
		return d
	}
	last := len(path.names) - 1
	d.function, d.Name, d.Const = true, path.names[last], path.isConst
	if last > 0 {
		d.Scopes = path.names[:last:last]
	}
	d.Parameters = parameters([]string{}, path.signature.Args)
	switch leaf := path.leaf.(type) {
	case *demangle.Cast:
		d.conversion = true
	case *demangle.Constructor, *demangle.Destructor:
		if i := variantIndex(name, leaf); i >= 0 {
			d.variant, d.Symbol = name[i], name[:i]+"1"+name[i+1:]
		}
	}
	return d
}

// parse returns nil for a name that is not mangled, or that the demangler cannot read.
func parse(name string, options ...demangle.Option) (tree demangle.AST) {
	if !strings.HasPrefix(name, "_Z") {
		return nil
	}
	defer func() { _ = recover() }() // The demangler can panic on a damaged name.
	tree, err := demangle.ToAST(name, options...)
	if err != nil {
		return nil
	}
	return tree
}

func parameters(texts []string, types []demangle.AST) []string {
	for _, t := range types {
		switch t := t.(type) {
		case *demangle.ArgumentPack:
			texts = parameters(texts, t.Args)
		case *demangle.ExprList: // An expanded pack.
			texts = parameters(texts, t.Exprs)
		default:
			texts = append(texts, demangle.ASTToString(t, maxText))
		}
	}
	return texts
}

// variantIndex returns where a constructor's or destructor's name has the digit of its variant, or -1. An identifier
// may hold the same letters, so each candidate is tried: the right one turns a constructor into a destructor, and
// back.
func variantIndex(name string, leaf demangle.AST) int {
	constructor, isConstructor := leaf.(*demangle.Constructor)
	candidates := variantMarker.Get().FindAllStringIndex(name, -1)
	for _, at := range candidates {
		inherits := at[1]-at[0] == 3
		if len(candidates) == 1 || inherits && isConstructor && constructor.Base != nil {
			return at[1] - 1
		}
		other := "C1"
		if isConstructor {
			other = "D1"
		}
		var path namePath
		path.add(parse(name[:at[0]]+other+name[at[1]:], demangle.NoParams))
		_, nowConstructor := path.leaf.(*demangle.Constructor)
		_, nowDestructor := path.leaf.(*demangle.Destructor)
		if isConstructor && nowDestructor || !isConstructor && nowConstructor {
			return at[1] - 1
		}
	}
	return -1
}

// namePath collects the parts of a qualified name, outermost first.
type namePath struct {
	names     []string
	leaf      demangle.AST
	signature *demangle.FunctionType
	isConst   bool
}

func (p *namePath) add(tree demangle.AST) {
	switch node := tree.(type) {
	case nil, *demangle.Special, *demangle.Special2:
	case *demangle.Typed:
		p.add(node.Name)
		p.addType(node.Type)
	case *demangle.Qualified:
		p.add(node.Scope)
		p.signature, p.isConst = nil, false // Those belonged to an enclosing function.
		p.add(node.Name)
	case *demangle.Template:
		p.add(node.Name)
	case *demangle.TaggedName:
		p.add(node.Name)
	case *demangle.ModuleEntity:
		p.add(node.Name)
	case *demangle.Friend:
		p.names = p.names[:max(len(p.names)-1, 0)] // It is mangled as a member of the class that befriends it.
		p.add(node.Name)
	case *demangle.Constraint:
		p.add(node.Name)
	case *demangle.EnableIf:
		p.add(node.Type)
	case *demangle.DefaultArg:
		p.add(node.Arg)
	case *demangle.MethodWithQualifiers:
		p.add(node.Method)
	case *demangle.Name:
		if node.Name != "(anonymous namespace)" {
			name, _, _ := strings.Cut(node.Name, "<") // The standard abbreviations are whole qualified names.
			p.push(node, strings.Split(name, "::")...)
		}
	case *demangle.Constructor:
		p.push(node, p.last())
	case *demangle.Destructor:
		p.push(node, "~"+p.last())
	case *demangle.Closure:
		p.push(node, "{lambda}")
	case *demangle.Unary: // A literal operator.
		p.push(node, `operator""`+demangle.ASTToString(node.Expr, maxText))
	default:
		p.push(node, demangle.ASTToString(node, maxText))
	}
}

func (p *namePath) addType(tree demangle.AST) {
	switch node := tree.(type) {
	case *demangle.FunctionType:
		p.signature = node
	case *demangle.MethodWithQualifiers:
		p.addType(node.Method)
		p.isConst = node.Qualifiers != nil && strings.Contains(demangle.ASTToString(node.Qualifiers, maxText), "const")
	}
}

func (p *namePath) push(leaf demangle.AST, names ...string) {
	if strings.HasPrefix(names[0], "$_") { // Clang's name for a closure type with internal linkage.
		names = []string{"{lambda}"}
	}
	p.leaf, p.names = leaf, append(p.names, names...)
}

func (p *namePath) last() string {
	if len(p.names) == 0 {
		return ""
	}
	return p.names[len(p.names)-1]
}

// describeUnmangled describes a function by the name that the debug information gives it, such as "max<int>".
func describeUnmangled(name string, scopes []string) *description {
	d := &description{function: true}
	d.Symbol, d.Scopes = strings.Join(append(scopes[:len(scopes):len(scopes)], name), "::"), scopes
	d.Name = name
	if strings.HasSuffix(name, ">") && operatorCodes[name] == nil {
		depth := 0
		for i := len(name) - 1; i > 0 && d.Name == name; i-- {
			if name[i] == '>' {
				depth++
			} else if name[i] == '<' {
				if depth--; depth == 0 {
					d.Name = strings.TrimSpace(name[:i])
				}
			}
		}
	}
	d.conversion = strings.HasPrefix(d.Name, AnyConversion) && operatorCodes[d.Name] == nil
	return d
}
