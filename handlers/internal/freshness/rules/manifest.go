package rules

import (
	"bytes"
	"strings"
	"unique"
)

// A manifest holds what is needed of Ninja's build files.
type manifest struct {
	edges []edge
	// withOrder keeps what only orders the steps: the phony edges, and each edge's after.
	withOrder bool
	// variables are those at the top level, and deps has each rule's way of learning what its command read.
	variables, deps map[string]string
}

// An edge is a build statement. Its paths are as Ninja spells them.
type edge struct {
	rule string
	// inputs leaves out those that only order the steps, which are in after.
	outputs, inputs, after []string
	// options holds a compiler's or a linker's, and command is a custom step's.
	options, command, deps string
}

func (p project) readManifest(name string, withOrder bool) *manifest {
	m := &manifest{withOrder: withOrder, variables: map[string]string{}, deps: map[string]string{}}
	seen := map[string]bool{}
	var read func(name string)
	read = func(name string) {
		if path := p.abs(name); !seen[path] {
			seen[path] = true
			p.eachLine(path, m.parser(read))
		}
	}
	read(name)
	return m
}

// parser returns a function that takes the lines of one file. CMake and Meson never continue a line.
func (m *manifest) parser(include func(name string)) func(line []byte) {
	rule, inEdge := "", false
	return func(line []byte) {
		if len(line) == 0 || line[0] == '#' {
			return
		}
		if line[0] == ' ' {
			name, value, _ := bytes.Cut(bytes.TrimLeft(line, " "), []byte(" = "))
			if inEdge {
				m.bind(&m.edges[len(m.edges)-1], name, value)
			} else if string(name) == "deps" {
				m.deps[rule] = string(value)
			}
			return
		}
		rule, inEdge = "", false
		switch keyword, rest, _ := strings.Cut(string(line), " "); keyword {
		case "build":
			if e := m.parseEdge(rest); len(e.outputs) > 0 && e.rule != "" && (m.withOrder || e.rule != "phony") {
				m.edges, inEdge = append(m.edges, e), true
			}
		case "rule":
			rule = rest
		case "include", "subninja":
			include(m.expand(rest))
		default:
			m.variables[keyword] = m.expand(strings.TrimLeft(rest, "= "))
		}
	}
}

func (m *manifest) bind(e *edge, name, value []byte) {
	switch string(name) {
	case "FLAGS", "INCLUDES", "ARGS", "LINK_FLAGS", "LINK_PATH", "LINK_LIBRARIES", "LINK_ARGS":
		// The sources of a target share one copy.
		e.options = unique.Make(e.options + " " + m.expand(string(value))).Value()
	case "COMMAND":
		e.command = m.expand(string(value))
	case "deps":
		e.deps = string(value)
	}
}

// parseEdge reads "outputs | outputs: rule inputs | inputs || inputs".
func (m *manifest) parseEdge(statement string) (e edge) {
	start, afterColon, ordering := 0, false, false
	for i := 0; i <= len(statement); i++ {
		if i < len(statement)-1 && statement[i] == '$' {
			i++
			continue
		}
		isColon := i < len(statement) && statement[i] == ':' && !afterColon
		if i < len(statement) && statement[i] != ' ' && !isColon {
			continue
		}
		switch word := statement[start:i]; {
		case word == "||" && !m.withOrder || word == "|@":
			return e
		case word == "||":
			ordering = true
		case word == "" || word == "|":
		case !afterColon:
			e.outputs = append(e.outputs, m.expand(word))
		case e.rule == "":
			e.rule, e.deps = word, m.deps[word]
		case ordering:
			e.after = append(e.after, m.expand(word))
		default:
			e.inputs = append(e.inputs, m.expand(word))
		}
		start, afterColon = i+1, afterColon || isColon
	}
	return e
}

// expand undoes escapes, and replaces variables in braces.
func (m *manifest) expand(text string) string {
	if !strings.Contains(text, "$") {
		return text
	}
	var out strings.Builder
	for {
		before, rest, _ := strings.Cut(text, "$")
		if out.WriteString(before); rest == "" {
			return out.String()
		}
		if rest[0] == '{' {
			var name string
			name, text, _ = strings.Cut(rest[1:], "}")
			out.WriteString(m.variables[name])
		} else {
			out.WriteByte(rest[0])
			text = rest[1:]
		}
	}
}
