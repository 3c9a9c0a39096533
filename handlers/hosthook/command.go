package hosthook

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"forgemcp.example/forgemcp/runtime/lazy"
)

// wantsOutput matches, by program, an argument with which the output is itself what was asked for:
// help, a list, a dry run, more detail, or a goal that by its name runs or prints something.
var wantsOutput = lazy.Regexp(`^(?:\w+ (?:-h|--help.*|--version|--verbose|-v|(?:V|VERBOSE)=.*|` +
	`(?:[\w./-]*\w[-_/])?(?:run|serve|start|dev|watch|help|print|show|list|info|debug|bench)(?:[-_].*)?)|` +
	`g?make (?:-[a-zA-BD-HJ-VX-Z]*[dnpq][a-zA-Z]*|--(?:dry-run|just-print|recon|` +
	`print-data-base|question|debug.*|trace))|` +
	`ninja (?:-n|-[td].*)|cmake -n|` +
	`ctest (?:-N|-V|-VV|--extra-verbose|--debug|--show-only.*|--print-labels|--list-presets))$`)

// namesFolder has the options whose value is a folder or a name, which may be any word.
var namesFolder = []string{"-C", "--directory", "--build", "--test-dir", "--preset", "--config", "-R", "-E", "-L"}

// isBuild reports whether a program with its arguments builds or tests, with a log that can be condensed.
func isBuild(words []string) bool {
	if len(words) == 0 {
		return false
	}
	program := programName(words[0])
	if !slices.Contains([]string{"make", "gmake", "ninja", "ctest"}, program) &&
		(program != "cmake" || !slices.Contains(words, "--build")) {
		return false
	}
	for i, word := range words[1:] {
		if !slices.Contains(namesFolder, words[i]) && wantsOutput.Get().MatchString(program+" "+word) {
			return false
		}
	}
	return true
}

func programName(word string) string { return strings.TrimSuffix(path.Base(word), ".exe") }

// parseBuild returns the builds and tests of a shell command, and the folder that it changes to. It returns
// nothing if the command may print more than their log: with a pipe, a redirection or another program.
func parseBuild(command string) (b Build) {
	script, err := syntax.NewParser().Parse(strings.NewReader(command), "")
	if err != nil {
		return Build{}
	}
	var calls [][]string
	for _, statement := range script.Stmts {
		calls = append(calls, callsOf(statement)...)
	}
	for _, words := range calls {
		switch {
		case isBuild(words):
			b.Command = append(b.Command, words...)
		case len(words) == 2 && words[0] == "cd" && filepath.IsAbs(words[1]):
			b.Dir = words[1]
		case len(words) == 2 && words[0] == "cd":
			b.Dir = filepath.Join(b.Dir, words[1])
		case !prepares(words):
			return Build{}
		}
	}
	return b
}

// otherCMakeMode matches an option with which cmake does something else than configure quietly.
var otherCMakeMode = lazy.Regexp(`^(?:-[EPLN]|--(?:build|help|version|trace|debug|list|system))`)

// prepares reports whether a call is one that commonly precedes a build in the same command.
func prepares(words []string) bool {
	if len(words) == 0 {
		return false
	}
	if programName(words[0]) == "cmake" {
		return !slices.ContainsFunc(words, otherCMakeMode.Get().MatchString)
	}
	return slices.Contains([]string{"mkdir", "rm", "touch"}, words[0])
}

// callsOf returns the words of each call in a chain of &&. Anything else is a call without words.
func callsOf(statement *syntax.Stmt) [][]string {
	other := [][]string{nil}
	redirects := slices.ContainsFunc(statement.Redirs, func(r *syntax.Redirect) bool { return r.Op != syntax.DplOut })
	if redirects || statement.Background || statement.Negated {
		return other
	}
	switch command := statement.Cmd.(type) {
	case *syntax.BinaryCmd:
		if command.Op == syntax.AndStmt {
			return append(callsOf(command.X), callsOf(command.Y)...)
		}
	case *syntax.CallExpr:
		var words []string
		for _, word := range command.Args {
			words = append(words, literal(word))
		}
		return [][]string{words}
	}
	return other
}

// literal returns a word without its quotes. What only the shell could expand is left out, as in -j$(nproc).
func literal(word *syntax.Word) (text string) {
	syntax.Walk(word, func(node syntax.Node) bool {
		switch part := node.(type) {
		case *syntax.Word, *syntax.DblQuoted:
			return true
		case *syntax.Lit:
			text += part.Value
		case *syntax.SglQuoted:
			text += part.Value
		}
		return false
	})
	return text
}
