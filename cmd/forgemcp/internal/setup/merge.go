package setup

import (
	"errors"
	"fmt"
	"strings"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/textpos"
)

const entryName = "forgemcp"

// A setting is a value and the keys that lead to it.
type setting struct {
	path  []string
	value any
}

// A syntax edits a file in place, so that comments and layout are kept.
type syntax interface {
	decode(text string) (map[string]any, error)
	// set returns the edits that make a valid text hold the setting. They end
	// lines with "\n".
	set(text string, s setting) []textpos.Edit
}

// merge returns the file's bytes with the server's entry in it. What an existing
// entry has beyond ours is kept.
func (c Client) merge(doc *textpos.Document, server Server) (raw []byte, advice []string, err error) {
	values, err := c.syntax.decode(doc.Text)
	var settings []setting
	if err == nil {
		settings, advice, err = c.settings(values, server)
	}
	if err == nil {
		raw, err = apply(c.syntax, doc, values, settings)
	}
	if err != nil {
		return nil, nil, fault.New(errcode.InvalidArguments, "%s was left as it is: %v", c.File, err).
			WithHint("correct the file, or run setup without --write and paste the entry in")
	}
	return raw, advice, nil
}

// apply puts the settings into a document, and into want, which starts as its values.
func apply(form syntax, doc *textpos.Document, want map[string]any, settings []setting) ([]byte, error) {
	newline := "\n"
	if strings.Contains(doc.Text, "\r\n") {
		newline = "\r\n"
	}
	for _, s := range settings {
		if same(get(want, s.path...), s.value) {
			continue
		}
		if err := put(want, s); err != nil {
			return nil, err
		}
		edits := form.set(doc.Text, s)
		for i := range edits {
			edits[i].New = strings.ReplaceAll(edits[i].New, "\n", newline)
		}
		raw, err := doc.Apply(edits)
		if err == nil {
			doc, err = textpos.Decode(raw)
		}
		if err != nil {
			return nil, err
		}
		// Reading it back shows that this value changed and no other did.
		if got, err := form.decode(doc.Text); err != nil || !same(got, want) {
			return nil, errors.New("its layout cannot be edited safely")
		}
	}
	return doc.Raw, nil
}

func get(value any, path ...string) any {
	for _, key := range path {
		table, _ := value.(map[string]any)
		value = table[key]
	}
	return value
}

// put stores a setting, making the tables on its way.
func put(table map[string]any, s setting) error {
	last := len(s.path) - 1
	for _, key := range s.path[:last] {
		if table[key] == nil {
			table[key] = map[string]any{}
		}
		var ok bool
		if table, ok = table[key].(map[string]any); !ok {
			return fmt.Errorf("its %q is not a set of keys and values", key)
		}
	}
	table[s.path[last]] = s.value
	return nil
}

// same compares values without regard to the Go types that a decoder chose.
func same(a, b any) bool { return fmt.Sprint(a) == fmt.Sprint(b) }
