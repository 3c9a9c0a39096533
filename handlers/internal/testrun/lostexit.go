package testrun

import (
	"bytes"
	"path/filepath"
	"strings"

	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/handlers/internal/testrun/framework"
	"forgemcp.example/forgemcp/runtime/hostfs"
	"forgemcp.example/forgemcp/runtime/lazy"
)

// recoverLostFailure fails a test that passed only because its script dropped the exit code of a
// program that crashed, or because nothing read its TAP results.
func (r *Runner) recoverLostFailure(end *result) {
	signs, test := end.Report.Signs, end.Test
	if end.Verdict != build.Passed || test.OwnVerdict || len(test.Command) == 0 {
		return
	}
	overruled := !test.Suite && overrulesItsFramework(end.Report.Tail)
	if signs.NotOK != "" && !overruled && !test.TAP {
		end.Verdict, end.Reason = build.Failed, "exited with status 0, but printed: "+signs.NotOK
		return
	}
	if signs.Unmet != "" && !overruled && !test.TAP {
		end.Verdict, end.Reason = build.Failed, "exited with status 0, but "+signs.Unmet
		return
	}
	// An assert's message without a shell's notice may be that of a child which a test program forked for it.
	if signs.Signal == "" && (!signs.Aborted || end.Report.Counted) || r.isCompiledProgram(test) {
		return
	}
	lastLine := end.Report.Tail[strings.LastIndexByte(end.Report.Tail, '\n')+1:]
	if overruled || signs.Signal == "" && framework.TellsOfSuccess(lastLine) || r.scriptExpectsFailure(test) {
		r.lease.Warn("a program crashed in " + test.Name + ", which passed and seems to expect that")
		return
	}
	r.lease.Warn(test.Name + " exited with status 0: its script or recipe loses the exit code of a program that crashed")
	end.Verdict, end.Reason = build.Crashed, strings.TrimSuffix("crashed: "+signs.Signal, ": ")
}

// isCompiledProgram reports whether a test is one of the project's programs, and no script.
func (r *Runner) isCompiledProgram(test *build.Test) bool {
	path := Unwrap(r.Command(test, Cases{})).Path
	return r.isOwnProgram(path) && !isScriptFile(path)
}

func isScriptFile(path string) bool { return string(readStart(path, 2)) == "#!" }

// wantsFailure matches the ways in which a shell script demands that a command fails.
var wantsFailure = lazy.Regexp(`(?m)(?:^|[;({]|&&)[ \t@]*! +[^-\s]|\$\?.*\b13[24569]\b|-(?:eq|gt|ge) +1(?:2[89]|3\d)\b|` +
	`&& *(?:exit [1-9]|false\b)|\b(?:test|\[) +"?\$+\?"? +(?:-ne|!=) +0[ \]]*(?:$|\|\|)|` +
	`\bif +[."$/][^;\n]*[;\n]\s*then\s+(?:echo [^;\n]*[;\n][\s\\]*)?(?:exit [1-9]|false\b)`)

// scriptExpectsFailure reads a test's arguments, the scripts among them, and the Makefile of a suite.
func (r *Runner) scriptExpectsFailure(test *build.Test) bool {
	c, words := r.Command(test, Cases{}), test.Command
	if test.Suite {
		words = append([]string{"Makefile"}, words...)
	}
	for _, word := range words {
		text, path := []byte(word), word
		if !filepath.IsAbs(path) {
			path = filepath.Join(c.Dir, path)
		}
		if _, inside := r.lease.FS.Rel(path); inside && hostfs.IsFile(path) {
			text = readStart(path, limit.TestScript)
		}
		if bytes.IndexByte(text, 0) < 0 && wantsFailure.Get().Match(text) {
			return true
		}
	}
	return false
}
