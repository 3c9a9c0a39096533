package forgeout

import (
	"errors"
	"fmt"
	"strings"

	"forgemcp.example/forgemcp/runtime/lazy"
)

// Build is the outcome of a compilation. It says nothing of cached files.
type Build struct {
	Problems []Problem `json:"errors"`
	// Sources has a key for each file that was compiled.
	Sources map[string][]struct{}
}

// Problem is one message of the compiler.
type Problem struct {
	Severity string
	Code     string `json:"errorCode"`
	Message  string
	At       Span   `json:"sourceLocation"`
	Related  []Span `json:"secondarySourceLocations"`
}

// Span is a place in a file. Start counts bytes, and is -1 for the whole file.
type Span struct {
	File    string
	Start   int
	Message string
}

// ParseBuild reads the output of `forge build --json`. It returns nil when
// forge says that the project has no sources.
func ParseBuild(stdout []byte) (*Build, error) {
	var build *Build
	if err := decode(stdout, &build); err != nil || build == nil {
		return nil, err
	}
	if build.Problems == nil {
		return nil, errors.New("it has no list of errors")
	}
	for _, p := range build.Problems {
		if p.Severity != "error" && p.Severity != "warning" && p.Severity != "info" {
			return nil, fmt.Errorf("unknown severity %q", p.Severity)
		}
	}
	return build, nil
}

var compileError = lazy.Regexp(`(?m)^(Error \(\d+\): .*?)\r?$(?:\n(?:\w+Error: .*\n)? *--> (.+:\d+:\d+):)?`)

// CompileErrors returns the errors in the compiler's text, each as one line.
func CompileErrors(text string) (lines []string) {
	for _, m := range compileError.Get().FindAllStringSubmatch(text, -1) {
		lines = append(lines, strings.TrimPrefix(m[2]+": "+m[1], ": "))
	}
	return lines
}
