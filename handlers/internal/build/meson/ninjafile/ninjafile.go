// Package ninjafile reads the build.ninja that Meson writes, which is one file
// whose paths hold no variables. It is the only record of which target uses which.
package ninjafile

import "strings"

// A File holds the statements of a build.ninja.
type File struct {
	Edges []Edge
	// Commands has the command of each rule.
	Commands map[string]string
}

// An Edge is a build statement. Its paths start at the build folder, unless they are absolute.
type Edge struct {
	Rule string
	// Outputs and Inputs have the explicit ones first. Inputs include those that only order the steps.
	Outputs, Inputs []string
	// Command is the variable COMMAND, in which Meson puts what a custom step runs.
	Command string
}

// Parse skips what it does not understand.
func Parse(text string) File {
	file := File{Commands: map[string]string{}}
	rule, inEdge := "", false
	for line := range strings.Lines(text) {
		line = strings.TrimRight(line, "\r\n")
		if statement, ok := strings.CutPrefix(line, "build "); ok {
			edge := parseEdge(statement)
			if rule, inEdge = "", edge.Rule != "" && len(edge.Outputs) > 0; inEdge {
				file.Edges = append(file.Edges, edge)
			}
		} else if name, ok := strings.CutPrefix(line, "rule "); ok {
			rule, inEdge = name, false
		} else if command, ok := strings.CutPrefix(line, " command = "); ok && rule != "" {
			file.Commands[rule] = unescape.Replace(command)
		} else if command, ok := strings.CutPrefix(line, " COMMAND = "); ok && inEdge {
			file.Edges[len(file.Edges)-1].Command = unescape.Replace(command)
		}
	}
	return file
}

var unescape = strings.NewReplacer("$$", "$", "$ ", " ", "$:", ":")

// parseEdge reads "outputs | outputs: rule inputs | inputs || inputs".
func parseEdge(statement string) (edge Edge) {
	start, afterColon := 0, false
	endWord := func(end int) {
		word := statement[start:end]
		start = end + 1
		if word == "" || word == "|" || word == "||" {
			return
		}
		if strings.Contains(word, "$") {
			word = unescape.Replace(word)
		}
		switch {
		case !afterColon:
			edge.Outputs = append(edge.Outputs, word)
		case edge.Rule == "":
			edge.Rule = word
		default:
			edge.Inputs = append(edge.Inputs, word)
		}
	}
	for i := 0; i < len(statement); i++ {
		switch c := statement[i]; {
		case c == '$':
			i++
		case c == ' ', c == ':' && !afterColon:
			endWord(i)
			afterColon = afterColon || c == ':'
		}
	}
	endWord(len(statement))
	return edge
}
