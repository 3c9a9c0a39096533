package compdb

import (
	"io"
	"runtime"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"forgemcp.example/forgemcp/runtime/hostfs"
	"forgemcp.example/forgemcp/runtime/textpos"
)

// splitCommand splits a command line as the system's shell would.
func splitCommand(line string) []string {
	if !strings.ContainsAny(line, `"'\`) {
		return strings.Fields(line)
	}
	first, _, _ := strings.Cut(line, " ")
	if runtime.GOOS != "windows" && !strings.Contains(first, `:\`) {
		if words, err := shellquote.Split(line); err == nil {
			return words
		}
	}
	return splitWindows(line)
}

// splitWindows follows Microsoft's C runtime, where a backslash is special only before a quote.
func splitWindows(line string) (words []string) {
	var word []byte
	started, quoted, backslashes := false, false, 0
	for _, c := range []byte(line) {
		switch {
		case c == '"':
			word = word[:len(word)-(backslashes+1)/2]
			if backslashes%2 == 1 {
				word = append(word, c)
			} else {
				quoted = !quoted
			}
			started = true
		case c <= ' ' && !quoted:
			if started {
				words = append(words, string(word))
			}
			word, started = word[:0], false
		default:
			word, started = append(word, c), true
		}
		if backslashes++; c != '\\' {
			backslashes = 0
		}
	}
	if started {
		words = append(words, string(word))
	}
	return words
}

// programName is a program's name without its folder or ".exe", in lower case.
func programName(path string) string {
	return strings.TrimSuffix(strings.ToLower(path[strings.LastIndexAny(path, `/\`)+1:]), ".exe")
}

var launchers = []string{"ccache", "sccache", "distcc", "icecc", "buildcache", "gomacc", "env", "time", "nice"}

// withoutLaunchers drops the programs and variables that stand before the compiler.
func withoutLaunchers(words []string) []string {
	for len(words) > 1 {
		switch name := programName(words[0]); {
		case name == "cmake" && len(words) > 3 && words[1] == "-E" && words[2] == "env":
			words = words[3:]
		case strings.HasPrefix(words[1], "-"):
			return words
		case slices.Contains(launchers, name), strings.Contains(words[0], "=") && !strings.HasPrefix(words[0], "/"):
			words = words[1:]
		case !isMSVCDriver(words[0]) && familyOfName(words[1]) != unknownFamily && languageOfName(words[1]) == "":
			words = words[1:] // a launcher of the project's own
		default:
			return words
		}
	}
	return words
}

// A response is a file of arguments, which a command names as @file.
type response struct {
	snapshot
	words []string
}

// maxResponseDepth ends response files that name each other.
const maxResponseDepth = 4

// expandResponses puts the words of response files in their place. A missing one is left
// as it is: CMake writes those that name C++ modules only during the build.
func (p *Project) expandResponses(dir string, words []string, depth int) []string {
	if !slices.ContainsFunc(words, func(word string) bool { return strings.HasPrefix(word, "@") }) {
		return words
	}
	var expanded []string
	for _, word := range words {
		name, ok := strings.CutPrefix(word, "@")
		if !ok || depth == maxResponseDepth {
			expanded = append(expanded, word)
			continue
		}
		path := hostfs.Abs(dir, name)
		r := p.responses[path]
		if r == nil {
			r = &response{snapshot: snapshot{path: path}}
			text, _ := io.ReadAll(textpos.NewReader(strings.NewReader(r.read())))
			r.words = splitCommand(strings.NewReplacer("\r", " ", "\n", " ").Replace(string(text)))
			p.responses[path] = r
		}
		if r.hash == 0 {
			expanded = append(expanded, word)
		}
		expanded = append(expanded, p.expandResponses(dir, r.words, depth+1)...)
	}
	return expanded
}
