package debugger

import (
	"strconv"
	"strings"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/handlers/debugger/dap"
	"forgemcp.example/forgemcp/handlers/debugger/expr"
	"forgemcp.example/forgemcp/runtime/bound"
	"forgemcp.example/forgemcp/runtime/lazy"
)

var (
	paddedAddress = lazy.Regexp(`^0x0+([0-9a-f])`)
	leadingPlace  = lazy.Regexp(`^0x[0-9a-f]+ ?`)
	structAt      = lazy.Regexp(`^[^"]* @ 0x[0-9a-f]+$`)
	containerSize = lazy.Regexp(`^size=(\d+)`)
	mapType       = lazy.Regexp(`^(?:const )?std::(?:\w+::)?(?:unordered_)?(?:multi)?map<`)
	// Types that an adapter shows as a struct around the array or pointer that they are.
	wrapperType = lazy.Regexp(`^(?:const )?std::(?:\w+::)?(?:array|shared_ptr|weak_ptr)<.*>(?: ?&)?$`)
	// What every standard container's type has, unless the program chose otherwise.
	defaultArgument = lazy.Regexp(`, ?std::(?:allocator|char_traits|less|hash|equal_to|default_delete)<(?:[^<>]|<(?:[^<>]|<[^<>]*>)*>)*> ?`)
)

// What is shown in the place of a value that cannot be read. The adapters' scripts use these words too.
const (
	optimizedOut = "<optimized out>"
	unreadable   = "<unreadable>"
	noType       = "<no debug information for this type>"
)

var (
	lostValue  = lazy.Regexp(`optimized out|variable not available|DW_OP_|no location|register \w+ is not available`)
	failedRead = lazy.Regexp(`^(?:<error|error: |<unreadable>|<optimized out>|Summary Unavailable|<could not)`)
	unreadText = lazy.Regexp(`^(0x[0-9a-f]+) <error: .*>$`)
	emptyAt    = lazy.Regexp(`^(0x[0-9a-f]+) +(?:size=0|Has Value=false|nullptr)$`)
	stringText = lazy.Regexp(`^[LuU]?"`)
	// lldb-dap 21 shows a smart pointer as what it points to.
	smartPointer = lazy.Regexp(`^(?:const )?std::(?:\w+::)?_*(?:unique|shared|weak)_ptr(?:_t)?<.*>(?: ?&)?$`)
)

// markFor returns the mark for an adapter's way of saying that it could not read a value, or "" for a value.
func markFor(shown string) string {
	switch {
	case shown == "<incomplete type>" || shown == noType:
		return noType
	case !failedRead.Get().MatchString(shown):
		return ""
	case lostValue.Get().MatchString(shown):
		return optimizedOut
	}
	return unreadable
}

// valueOf brings the adapters' ways of showing a value to one: a reference is
// what it refers to, and a struct has no text of its own.
func (s *session) valueOf(v dap.Variable) expr.Value {
	value := expr.Value{Type: v.Type, Text: strings.TrimSpace(v.Value), Ref: v.VariablesReference}
	if m := emptyAt.Get().FindStringSubmatch(value.Text); m != nil && !s.isReadable(m[1]) {
		// LLDB takes a container that it cannot read for an empty one.
		if value.Text, value.Ref = m[1]+" "+unreadable, 0; strings.HasSuffix(v.Type, "&") {
			value.Text = unreadable
		}
	}
	if value.Text == `""` && value.Ref != 0 && strings.HasSuffix(v.Type, "]") {
		// It does the same with an array of characters.
		if parts, _ := s.children(value.Ref, 0, 1); len(parts) == 1 && markFor(parts[0].Value) != "" {
			value.Text = parts[0].Value
		}
	}
	if strings.HasSuffix(v.Type, "&") && !s.dialect.readsReferences() && value.Ref != 0 &&
		leadingPlace.Get().MatchString(value.Text) {
		if value.Text = leadingPlace.Get().ReplaceAllString(value.Text, ""); value.Text == "" {
			if parts, _ := s.children(value.Ref, 0, 1); len(parts) == 1 && strings.HasPrefix(parts[0].Name, "&") {
				value.Text, value.Ref = parts[0].Value, parts[0].VariablesReference
			}
		}
	}
	if mark := markFor(value.Text); mark != "" {
		return expr.Value{Type: v.Type, Text: mark}
	}
	if value.Ref != 0 && value.Text != "" && !strings.HasPrefix(value.Text, "0x") &&
		smartPointer.Get().MatchString(v.Type) {
		if parts, _ := s.children(value.Ref, 0, 1); len(parts) == 1 && parts[0].Name == "pointer" {
			value.Text, value.Ref = parts[0].Value, parts[0].VariablesReference
		}
	}
	value.Text = unreadText.Get().ReplaceAllString(value.Text, "$1 "+unreadable)
	if structAt.Get().MatchString(value.Text) {
		value.Text = ""
	}
	if value.Text == "" && value.Ref != 0 && wrapperType.Get().MatchString(v.Type) {
		if parts, _ := s.children(value.Ref, 0, 1); len(parts) == 1 {
			inner := s.valueOf(parts[0])
			value.Text, value.Ref = inner.Text, inner.Ref
		}
	}
	value.Text = paddedAddress.Get().ReplaceAllString(value.Text, "0x$1")
	if value.IsNull() && strings.HasPrefix(value.Text, "0x") {
		value.Text = "0x0" // LLDB adds size=0 for a null pointer to a container.
	}
	if stringText.Get().MatchString(value.Text) || value.IsNull() {
		value.Ref = 0
	}
	return value
}

// isReadable takes an address in hexadecimal.
func (s *session) isReadable(address string) bool {
	number, _ := strconv.ParseUint(address, 0, 64)
	data, _ := s.readMemory(number, 1)
	return len(data) > 0
}

func elementCount(v expr.Value) (size int, isContainer bool) {
	if m := containerSize.Get().FindStringSubmatch(v.Text); m != nil {
		size, _ = strconv.Atoi(m[1])
		return size, true
	}
	return 0, false
}

// parts returns a page of a value's members or elements. A map's are its values, named by their keys.
func (s *session) parts(of expr.Value, start, count int) ([]dap.Variable, error) {
	parts, err := s.children(of.Ref, start, count)
	if len(parts) == 1 && start == 0 && strings.HasPrefix(of.Text, "0x") && parts[0].Value == "" && parts[0].VariablesReference != 0 {
		// GDB puts a struct between a pointer and its members.
		return s.children(parts[0].VariablesReference, start, count)
	}
	for i, part := range parts {
		if isEntry(of, part) {
			if pair, _ := s.children(part.VariablesReference, 0, 2); len(pair) == 2 {
				key := s.preview(s.valueOf(pair[0]), 1)
				parts[i], parts[i].Name = pair[1], "["+key+"]"
			}
		}
	}
	return parts, err
}

var entryType = lazy.Regexp(`^std::(?:\w+::)?pair<(?:const |.* const, )`)

// isEntry recognises LLDB's part of a map, also of one that has a type alias.
func isEntry(of expr.Value, part dap.Variable) bool {
	_, isContainer := elementCount(of)
	return isContainer && part.VariablesReference != 0 && part.Value != "" && entryType.Get().MatchString(part.Type)
}

// preview shows a value with its first parts.
func (s *session) preview(v expr.Value, depth int) string {
	size, isContainer := elementCount(v)
	switch {
	case v.Ref == 0 && v.Text == "":
		return "{}"
	case v.Text == "Has Value=false", strings.HasSuffix(v.Text, "[no contained value]"):
		return "nullopt"
	case isOptional(v):
		if parts, _ := s.children(v.Ref, 0, 1); len(parts) == 1 {
			return s.preview(s.valueOf(parts[0]), depth)
		}
	case size > 1<<40:
		return "<not initialized, or damaged>"
	case v.Ref == 0, isContainer && size == 0, strings.HasPrefix(v.Text, "0x"): // a pointer may dangle
		return v.Text
	case depth == 0:
		return strings.TrimSpace(v.Text + " {…}")
	}
	parts, err := s.parts(v, 0, limit.DebugPreviewParts+1)
	var shown []string
	length := 0
	for i, part := range parts[:min(len(parts), limit.DebugPreviewParts)] {
		if length > limit.DebugValue {
			break
		}
		text := s.preview(s.valueOf(part), depth-1)
		if isMap(v) || !isElement(part, i) {
			text = part.Name + "=" + text
		}
		shown, length = append(shown, text), length+len(text)
	}
	if len(shown) < len(parts) || err != nil {
		shown = append(shown, "…")
	}
	return strings.TrimSpace(v.Text + " {" + strings.Join(shown, ", ") + "}")
}

func isOptional(v expr.Value) bool {
	return v.Ref != 0 && (strings.HasPrefix(v.Text, "Has Value=") || strings.HasPrefix(v.Text, "std::optional"))
}

// isElement reports whether a part is named by its place.
func isElement(part dap.Variable, index int) bool {
	return strings.Trim(part.Name, "[]") == strconv.Itoa(index)
}

func isMap(v expr.Value) bool { return mapType.Get().MatchString(v.Type) }

func (s *session) describe(name string, v expr.Value, length int) api.Variable {
	text := s.preview(v, limit.DebugPreviewDepth)
	d := api.Variable{Name: name, Type: typeName(v.Type), Value: bound.Start(s.fs.Scrub(text), length)}
	if size, isContainer := elementCount(v); v.Ref != 0 && (!isContainer || size > 0) {
		d.VariablesID = s.newID(variablesKind, handle{value: v})
	}
	return d
}

// typeName writes a standard type as people do.
func typeName(name string) string {
	name = strings.NewReplacer("::__cxx11::", "::", "::__1::", "::", "::__debug::", "::").Replace(name)
	for defaultArgument.Get().MatchString(name) {
		name = defaultArgument.Get().ReplaceAllString(name, "")
	}
	return bound.Start(strings.NewReplacer("std::basic_string<char>", "std::string", " >", ">").Replace(name), 120)
}
