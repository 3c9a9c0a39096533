package asm

import (
	"fmt"
	"strings"

	"forgemcp.example/forgemcp/handlers/internal/mangled"
	"forgemcp.example/forgemcp/runtime/bound"
	"forgemcp.example/forgemcp/runtime/lazy"
)

const (
	longestName     = 100
	longestConstant = 120
)

var (
	// identifier leaves out a leading "$", which marks an immediate.
	identifier  = lazy.Regexp(`[\w.][\w.$]*`)
	mangledName = lazy.Regexp(`\b_Z\w+`)
)

// A View says how to show a function's places.
type View struct {
	// Comment returns what to say before code from a place, or "". It is called whenever the place changes.
	Comment func(Place) string
	// Keep, unless it is nil, chooses the instructions to show. It is called for each, in order.
	Keep func(Place) bool
}

// Render returns a function's instructions and then the constants that they use, with names demangled.
func (f *File) Render(function *Function, view View) string {
	kept := make([]bool, len(function.Lines))
	used := map[string]bool{}
	var constants []string
	var use func(text string)
	use = func(text string) {
		for _, name := range identifier.Get().FindAllString(text, -1) {
			if used[name] {
				continue
			}
			// A table of jumps or a pool of literals names more labels.
			if used[name] = true; f.constants[name] != nil {
				constants = append(constants, name)
				use(strings.Join(f.constants[name], " "))
			}
		}
	}
	for i, line := range function.Lines {
		if kept[i] = !line.Label && (view.Keep == nil || view.Keep(line.At)); kept[i] {
			use(line.Text)
		}
	}
	var out strings.Builder
	var at Place
	skipping := false
	for i, line := range function.Lines {
		switch {
		case line.Label && strings.HasPrefix(line.Text, function.Symbol+".cold"):
			out.WriteString("; the cold part\n")
		case line.Label:
			// A numbered label of inline assembly is used as 1f or 1b.
			if used[line.Text] || used[line.Text+"f"] || used[line.Text+"b"] {
				out.WriteString(line.Text + ":\n")
			}
		case !kept[i]:
			if !skipping {
				out.WriteString(" ...\n")
			}
			skipping, at = true, Place{}
		default:
			if line.At != at && line.At.Line > 0 {
				if comment := view.Comment(line.At); comment != "" {
					out.WriteString("; " + comment + "\n")
				}
				at = line.At
			}
			skipping = false
			out.WriteString(" " + demangle(line.Text) + "\n")
		}
	}
	for _, label := range constants {
		fmt.Fprintf(&out, "%s: %s\n", label, bound.Text(demangle(joinData(f.constants[label])), longestConstant))
	}
	return out.String()
}

// joinData puts directives on one line, and gives a repeated one once.
func joinData(directives []string) string {
	var out strings.Builder
	last := ""
	for _, directive := range directives {
		name, value, _ := strings.Cut(directive, " ")
		if name == last {
			out.WriteString(", " + value)
		} else {
			out.WriteString(" " + directive)
		}
		last = name
	}
	return strings.TrimSpace(out.String())
}

// demangle gives a long name without its parameters, and then without its template arguments.
func demangle(text string) string {
	return mangledName.Get().ReplaceAllStringFunc(text, func(symbol string) string {
		name := mangled.Parse(symbol)
		for _, spelling := range []string{name.Full, name.Plain} {
			if len(spelling) <= longestName {
				return spelling
			}
		}
		return bound.Text(name.Template, longestName)
	})
}
