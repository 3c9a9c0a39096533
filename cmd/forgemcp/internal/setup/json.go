package setup

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"forgemcp.example/forgemcp/runtime/textpos"
)

// jsonSyntax is JSON with comments and trailing commas.
type jsonSyntax struct{}

// parseJSON reads a file with only comments or nothing in it as an empty object,
// and gives what must be appended to make it one.
func parseJSON(text string) (root hujson.Value, missing string, err error) {
	if hujson.Extra(text + "\n").IsValid() {
		missing = "{}\n"
		if text != "" && !strings.HasSuffix(text, "\n") {
			missing = "\n{}\n"
		}
	}
	// A comment on the last line needs its newline.
	root, err = hujson.Parse([]byte(text + missing + "\n"))
	return root, missing, err
}

func (jsonSyntax) decode(text string) (map[string]any, error) {
	root, _, err := parseJSON(text)
	if err != nil {
		return nil, errors.New(strings.TrimPrefix(err.Error(), "hujson: "))
	}
	root.Standardize()
	decoder := json.NewDecoder(bytes.NewReader(root.Pack()))
	decoder.UseNumber()
	var values map[string]any
	if decoder.Decode(&values) != nil || values == nil {
		return nil, errors.New("it does not hold a JSON object")
	}
	return values, nil
}

func (jsonSyntax) set(text string, s setting) []textpos.Edit {
	root, missing, _ := parseJSON(text)
	if missing != "" {
		before, after, _ := strings.Cut(missing, "{}")
		return []textpos.Edit{{Start: len(text), End: len(text), New: before + nested(s, "", "  ") + after}}
	}
	step := "  "
	if top := root.Value.(*hujson.Object); len(top.Members) > 0 {
		step = cmp.Or(indentAt(text, top.Members[0].Name.StartOffset), step)
	}
	for at := root; ; s.path = s.path[1:] {
		object, isObject := at.Value.(*hujson.Object)
		if !isObject || len(s.path) == 0 {
			indent := indentAt(text, at.StartOffset)
			return []textpos.Edit{{Start: at.StartOffset, End: at.EndOffset, New: keptComments(at, indent) + nested(s, indent, step)}}
		}
		member, found := memberNamed(object, s.path[0])
		if !found {
			return addMember(text, at, s, step)
		}
		at = member
	}
}

// memberNamed returns the last member with the name, as decoders do.
func memberNamed(object *hujson.Object, name string) (hujson.Value, bool) {
	for _, member := range slices.Backward(object.Members) {
		if member.Name.Value.(hujson.Literal).String() == name {
			return member.Value, true
		}
	}
	return hujson.Value{}, false
}

// addMember puts the setting last in an object, after any comment there.
func addMember(text string, at hujson.Value, s setting, step string) (edits []textpos.Edit) {
	outer, brace := indentAt(text, at.StartOffset), at.EndOffset-1
	indent, comma := outer+step, ""
	if members := at.Value.(*hujson.Object).Members; len(members) > 0 {
		last := members[len(members)-1]
		if strings.Contains(text[at.StartOffset:last.Name.StartOffset], "\n") {
			indent = indentAt(text, last.Name.StartOffset)
		}
		if hasTrailingComma := last.Value.AfterExtra != nil; hasTrailingComma {
			comma = ","
		} else {
			edits = append(edits, textpos.Edit{Start: last.Value.EndOffset, End: last.Value.EndOffset, New: ","})
		}
	}
	added := "\n" + indent + literal(s.path[0]) + ": " + nested(setting{s.path[1:], s.value}, indent, step) + comma
	end := len(strings.TrimRight(text[:brace], " \t\r\n"))
	if !strings.Contains(text[end:brace], "\n") {
		added += "\n" + outer
	}
	return append(edits, textpos.Edit{Start: end, End: end, New: added})
}

// keptComments returns the comments inside a list that is being replaced, to go
// before the new one.
func keptComments(replaced hujson.Value, indent string) string {
	array, isArray := replaced.Value.(*hujson.Array)
	if !isArray {
		return ""
	}
	var kept strings.Builder
	keep := func(extra hujson.Extra) {
		if comment := strings.TrimSpace(string(extra)); comment != "" {
			kept.WriteString(strings.ReplaceAll(comment, "\r\n", "\n") + "\n" + indent)
		}
	}
	for _, element := range array.Elements {
		keep(element.BeforeExtra)
		keep(element.AfterExtra)
	}
	keep(array.AfterExtra)
	return kept.String()
}

// nested writes the value inside one object for each key of the path.
func nested(s setting, indent, step string) string {
	if len(s.path) == 0 {
		return literal(s.value)
	}
	inner := nested(setting{s.path[1:], s.value}, indent+step, step)
	return "{\n" + indent + step + literal(s.path[0]) + ": " + inner + "\n" + indent + "}"
}

// literal writes a string, a number, a boolean or a list of strings, as both JSON
// and TOML read them.
func literal(value any) string {
	if list, ok := value.([]string); ok {
		items := make([]string, len(list))
		for i, item := range list {
			items[i] = literal(item)
		}
		return "[" + strings.Join(items, ", ") + "]"
	}
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.Encode(value)
	return strings.ReplaceAll(strings.TrimSuffix(text.String(), "\n"), "\x7f", `\u007f`)
}

// indentAt returns the white space that starts the line of an offset.
func indentAt(text string, offset int) string {
	line := text[strings.LastIndexByte(text[:offset], '\n')+1 : offset]
	return line[:len(line)-len(strings.TrimLeft(line, " \t"))]
}
