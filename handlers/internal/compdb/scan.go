package compdb

import (
	"slices"
	"strings"

	"forgemcp.example/forgemcp/handlers/internal/cxxlex"
)

// A directive is one line for the preprocessor.
type directive struct {
	// name is the word after "#", and operand the rest.
	name, operand string
	// start and end are the offsets of "#" and of the last token's end.
	start, end int
}

func (d directive) isInclude() bool {
	return d.name == "include" || d.name == "include_next" || d.name == "import"
}

// opens reports whether the directive is #if or one of its kin.
func (d directive) opens() bool { return d.name == "if" || d.name == "ifdef" || d.name == "ifndef" }

// continues reports whether the directive begins another branch of an #if.
func (d directive) continues() bool { return d.name == "else" || strings.HasPrefix(d.name, "elif") }

// A headerName is the operand of an #include.
type headerName struct {
	name   string
	quoted bool
}

// parseHeaderName fails on the operand of a computed include, which is a macro.
func parseHeaderName(operand string) (h headerName, ok bool) {
	if rest, quoted := strings.CutPrefix(operand, `"`); quoted {
		h.name, _, ok = strings.Cut(rest, `"`)
		h.quoted = true
	} else if rest, angled := strings.CutPrefix(operand, "<"); angled {
		h.name, _, ok = strings.Cut(rest, ">")
	}
	return h, ok
}

// An outline is what a file says about other files and about macros.
type outline struct {
	directives []directive
	// guard is the macro of an include guard, whose #ifndef is the directive at guardAt.
	guard   string
	guardAt int
	// once is set by #pragma once.
	once bool
	// provides names the C++ module or partition that can be imported from the file.
	provides string
	imports  []string
}

const byteOrderMark = "\uFEFF"

// withoutMark blanks a byte order mark, so that offsets stay as they are.
func withoutMark(text string) string {
	if rest, ok := strings.CutPrefix(text, byteOrderMark); ok {
		return "   " + rest
	}
	return text
}

func scan(text string) *outline {
	text = withoutMark(text)
	o := &outline{}
	var module string
	for t := range cxxlex.Tokens(text) {
		if t.Index < 0 {
			if t.Text == "import" || t.Text == "module" {
				module = o.addModuleLine(text, t.Offset, module)
			}
			continue
		}
		if t.Index == 0 {
			o.directives = append(o.directives, directive{start: t.Offset})
		}
		d := &o.directives[len(o.directives)-1]
		end := t.Offset + len(t.Text)
		switch t.Index {
		case 0:
		case 1:
			d.name = t.Text
		case 2:
			d.operand = t.Text
		default:
			d.operand = text[d.end-len(d.operand) : end]
		}
		d.end = end
	}
	// Copies let the file's text be freed.
	for i := range o.directives {
		d := &o.directives[i]
		d.name, d.operand = strings.Clone(d.name), strings.Clone(d.operand)
		o.once = o.once || d.name == "pragma" && d.operand == "once"
	}
	o.findGuard()
	return o
}

// addModuleLine notes a module declaration or an import whose keyword is at an
// offset. It is given the name of the file's module so far, and returns that.
func (o *outline) addModuleLine(text string, at int, module string) string {
	const longest = 256
	before := text[max(0, at-longest):at]
	before = strings.TrimSpace(before[strings.LastIndexAny(before, "\n;")+1:])
	rest, _, ended := strings.Cut(text[at+len("import"):min(len(text), at+longest)], ";")
	name := strings.Clone(strings.Join(strings.Fields(rest), ""))
	parts := strings.FieldsFunc(name, func(r rune) bool { return r == '.' || r == ':' })
	notIdentifier := func(part string) bool { return !cxxlex.IsIdentifier(part) }
	if !ended || before != "" && before != "export" || len(parts) == 0 || slices.ContainsFunc(parts, notIdentifier) ||
		name[0] == '.' || strings.Contains(name, "::") {
		return module
	}
	switch isPartition := strings.Contains(name, ":"); {
	case text[at] == 'i' && name[0] == ':':
		o.imports = append(o.imports, module+name)
	case text[at] == 'i':
		o.imports = append(o.imports, name)
	case name == ":private":
	case before == "export" || isPartition:
		o.provides = name
		module, _, _ = strings.Cut(name, ":")
	default:
		o.imports, module = append(o.imports, name), name
	}
	return module
}

// findGuard recognises "#ifndef X", "#define X", and an #endif that is the last directive.
func (o *outline) findGuard() {
	first := slices.IndexFunc(o.directives, func(d directive) bool { return d.name != "pragma" })
	if first < 0 || first+2 >= len(o.directives) {
		return
	}
	test, define := o.directives[first], o.directives[first+1]
	name := cxxlex.WordAt(define.operand, 0)
	condition := strings.NewReplacer(" ", "", "(", "", ")", "").Replace(test.operand)
	testsName := test.name == "ifndef" && condition == name || test.name == "if" && condition == "!defined"+name
	if define.name != "define" || !testsName {
		return
	}
	depth := 0
	for i, d := range o.directives[first:] {
		if d.opens() {
			depth++
		} else if d.name == "endif" {
			depth--
		}
		if depth == 0 || depth == 1 && d.continues() {
			if first+i == len(o.directives)-1 {
				o.guard, o.guardAt = name, first
			}
			return
		}
	}
}

// openAt counts the conditionals that are open at an offset.
func (o *outline) openAt(offset int) (open int) {
	for _, d := range o.directives {
		if d.start >= offset {
			break
		} else if d.opens() {
			open++
		} else if d.name == "endif" {
			open = max(0, open-1)
		}
	}
	return open
}

// sameDirectives reports whether two versions of a file lead to the same files.
func (o *outline) sameDirectives(other *outline) bool {
	return o.provides == other.provides && slices.Equal(o.imports, other.imports) &&
		slices.EqualFunc(o.directives, other.directives, func(a, b directive) bool {
			return a.name == b.name && a.operand == b.operand
		})
}
