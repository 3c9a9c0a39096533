package presets

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	"forgemcp.example/forgemcp/runtime/hostfs"
	"forgemcp.example/forgemcp/runtime/textpos"
)

// Host is what presets may depend on.
type Host struct {
	// SourceDir is absolute.
	SourceDir string
	// System is ${hostSystemName}: Linux, Darwin or Windows.
	System string
	Getenv func(name string) string
	// ReadFile returns an error that matches fs.ErrNotExist for a missing file.
	ReadFile func(path string) ([]byte, error)
}

// Error is a fault in a presets file.
type Error struct {
	File string
	// Line is zero when the fault has no one place.
	Line    int
	Message string
}

func (e *Error) Error() string {
	if e.Line > 0 {
		return fmt.Sprintf("%s:%d: %s", e.File, e.Line, e.Message)
	}
	return e.File + ": " + e.Message
}

// Load reads the source folder's presets. Its errors are of type *Error.
func Load(host Host) (*Set, error) {
	l := &loader{host: host, done: map[string]bool{}}
	for _, name := range []string{"CMakePresets.json", "CMakeUserPresets.json"} {
		if err := l.read(filepath.Join(host.SourceDir, name), ""); err != nil {
			return nil, err
		}
	}
	return l.resolve()
}

type object = map[string]any

// A draft is a preset as written, and after inherit, with its parents' fields.
type draft struct {
	name, file string
	fields     object
	state      visit
}

type visit int

const (
	unvisited visit = iota
	visiting
	visited
)

func (d *draft) errorf(format string, args ...any) error {
	return &Error{File: d.file, Message: fmt.Sprintf("preset %q: ", d.name) + fmt.Sprintf(format, args...)}
}

type loader struct {
	host   Host
	files  []string
	done   map[string]bool // false while the file's includes are being read
	drafts [KindTest + 1][]*draft
}

// read adds a file's presets and those of its includes. Only a file that
// nothing includes may be missing.
func (l *loader) read(path, includedBy string) error {
	if done, seen := l.done[path]; done {
		return nil
	} else if seen {
		return &Error{File: includedBy, Message: "including " + path + " makes a cycle"}
	}
	data, err := l.host.ReadFile(path)
	switch {
	case errors.Is(err, fs.ErrNotExist) && includedBy == "":
		return nil
	case errors.Is(err, fs.ErrNotExist):
		return &Error{File: includedBy, Message: "the included file " + path + " does not exist"}
	case err != nil && includedBy != "":
		return &Error{File: includedBy, Message: "cannot read an included file: " + err.Error()}
	case err != nil:
		return &Error{File: path, Message: err.Error()}
	}
	doc, err := parse(path, data)
	if err != nil {
		return err
	}
	l.done[path] = false
	l.files = append(l.files, path)
	for kind, list := range [][]object{doc.ConfigurePresets, doc.BuildPresets, doc.TestPresets} {
		for _, fields := range list {
			name, _ := fields["name"].(string)
			if name == "" {
				return &Error{File: path, Message: "a preset has no name"}
			}
			const firstWithOwnFileDir = 12
			if doc.Version >= firstWithOwnFileDir {
				fields = mapStrings(fields, func(text string) string { return withFileDir(text, path) }).(object)
			}
			l.drafts[kind] = append(l.drafts[kind], &draft{name: name, file: path, fields: fields})
		}
	}
	for _, include := range doc.Include {
		const firstWithMacros = 7
		if doc.Version >= firstWithMacros {
			x := expander{host: l.host, file: path}
			if include = x.expand(include); x.err != nil {
				return &Error{File: path, Message: "include: " + x.err.Error()}
			}
		}
		if err := l.read(hostfs.Abs(filepath.Dir(path), include), path); err != nil {
			return err
		}
	}
	l.done[path] = true
	return nil
}

type document struct {
	Version                                     int
	Include                                     []string
	ConfigurePresets, BuildPresets, TestPresets []object
}

func parse(path string, data []byte) (*document, error) {
	if encoding, _, _ := textpos.Detect(data); encoding.Wide() {
		return nil, &Error{File: path, Message: "the file is UTF-16, which CMake cannot read; save it as UTF-8"}
	}
	data = blankComments(bytes.TrimPrefix(data, []byte(textpos.BOM)))
	lineAt := func(offset int64) int { return 1 + bytes.Count(data[:min(int(offset), len(data))], []byte("\n")) }
	var doc document
	err := json.Unmarshal(data, &doc)
	if e, ok := errors.AsType[*json.SyntaxError](err); ok {
		return nil, &Error{path, lineAt(e.Offset), e.Error()}
	}
	if e, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return nil, &Error{path, lineAt(e.Offset), wrongType(e)}
	}
	if err != nil || doc.Version < 1 {
		return nil, &Error{File: path, Message: `"version" is missing`}
	}
	return &doc, nil
}

func wrongType(e *json.UnmarshalTypeError) string {
	if e.Field == "" {
		return "unexpected " + e.Value
	}
	return fmt.Sprintf("unexpected %s in %s", e.Value, e.Field)
}

// blankComments turns // and /* */ comments, which CMake's JSON reader lets
// through, into spaces. Offsets and lines stay as they were.
func blankComments(data []byte) []byte {
	data = slices.Clone(data)
	inString := false
	for i := 0; i < len(data); i++ {
		var closer string
		switch rest := data[i:]; {
		case inString && rest[0] == '\\':
			i++
		case rest[0] == '"':
			inString = !inString
		case !inString && bytes.HasPrefix(rest, []byte("//")):
			closer = "\n"
		case !inString && bytes.HasPrefix(rest, []byte("/*")):
			closer = "*/"
		}
		if closer == "" {
			continue
		}
		end := len(data)
		if n := bytes.Index(data[i+2:], []byte(closer)); n >= 0 {
			end = i + 2 + n + len(closer)
		}
		for ; i < end; i++ {
			if data[i] != '\n' {
				data[i] = ' '
			}
		}
		i--
	}
	return data
}
