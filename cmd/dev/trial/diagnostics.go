package trial

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"forgemcp.example/forgemcp/cmd/dev/trial/oracle"
)

// checkDiagnostics asks for the errors of files that the compiler accepted, so that each error is false.
func (r *run) checkDiagnostics(ctx context.Context, build *oracle.Build) error {
	files := shuffled(slices.Collect(maps.Keys(build.Readers)), r.seed, func(path string) string { return path })
	if r.files > 0 {
		files = files[:min(int(r.files), len(files))]
	}
	for _, path := range files {
		args := arguments{"path": path}
		a, err := r.client.call(ctx, "clangd__diagnostics", args.with(arguments{"timeout_seconds": waitSeconds}))
		r.score.files++
		faults := errorsIn(a.Diagnostics)
		if refused(err) {
			faults = []string{err.Error()}
		} else if err != nil {
			return err
		}
		if a.Complete {
			r.score.completeFiles++
		}
		if len(faults) > 0 {
			r.score.falseErrors++
			r.report(fmt.Sprintf("FALSE ERROR clangd__diagnostics %s, complete: %t", args, a.Complete), faults...)
		} else if r.verbose && !a.Complete {
			r.report(fmt.Sprintf("incomplete clangd__diagnostics %s", args), a.Note)
		}
	}
	return nil
}

func errorsIn(diagnostics []place) (lines []string) {
	for _, d := range diagnostics {
		if d.Severity == "error" {
			lines = append(lines, fmt.Sprintf("%s:%d: %s", d.Path, d.Line, d.Message))
		}
	}
	return lines
}
