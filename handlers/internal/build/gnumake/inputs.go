package gnumake

import (
	"context"
	"os"
	"path/filepath"
	"time"

	"forgemcp.example/forgemcp/handlers/internal/build/treefile"
	"forgemcp.example/forgemcp/handlers/internal/freshness"
	"forgemcp.example/forgemcp/runtime/hostfs"
)

// audit returns the outputs whose inputs are not what they were, each with whether Make will notice that by itself.
func (t *Tree) audit(r *rules) map[string]bool {
	return t.system.records.Outdated(t.audited(r))
}

func (t *Tree) audited(r *rules) freshness.Tree {
	return freshness.Tree{
		Dir: t.folders.Dir, StateDir: t.Info().StateDir,
		Read: func(depend func(string), visit func(freshness.Step)) {
			depend(t.steps().File())
			depend(t.stateFile(rulesFile))
			t.visitRecorded(r, visit)
			t.visitGenerated(r, depend, visit)
		},
	}
}

// recordInputs follows a run of Make, and notes what the new outputs were made from.
func (t *Tree) recordInputs(ctx context.Context) error {
	if err := t.askNewSubMakes(ctx); err != nil {
		return err
	}
	t.audit(t.rules)
	return nil
}

func (t *Tree) visitRecorded(r *rules, visit func(freshness.Step)) {
	log, settings := t.steps(), t.settings(r)
	for _, s := range log.Steps {
		if s.Made == 0 {
			continue
		}
		step := freshness.Step{Output: s.Output, Kind: freshness.Link, Built: time.Unix(0, s.Made), Started: s.Start()}
		if len(s.Sources) > 0 {
			step.Kind = freshness.Compile
		}
		step.Reads = func() freshness.Reads {
			reads := freshness.Reads{Listed: log.FilesRead(s), Search: s.IncludeDirs()}
			for _, file := range settings(s.Dir) {
				// The server's own files count by their times.
				if filepath.Dir(file) != t.stateDir() {
					reads.Unlisted = append(reads.Unlisted, file)
				}
			}
			return reads
		}
		visit(step)
	}
}

// visitGenerated visits the other files that have explicit rules, such as a generated source or Makefile.in.
// Nothing says when their recipes began, so each is trusted when it is first seen.
func (t *Tree) visitGenerated(r *rules, depend func(string), visit func(freshness.Step)) {
	for _, m := range r.all() {
		find := func(name string) string {
			if file := hostfs.Abs(m.Dir, name); hostfs.Exists(file) || !m.Automake {
				return file
			}
			return hostfs.Abs(hostfs.Abs(m.Dir, m.Variables["srcdir"]), name)
		}
		for name, rule := range m.Rules {
			if len(rule.Inputs) == 0 {
				continue
			}
			output := find(name)
			if !hostfs.IsFile(output) || t.steps().Steps[output] != nil {
				continue
			}
			depend(output)
			visit(freshness.Step{
				Output: output, Built: treefile.ModTime(output), Started: time.Now(),
				Reads: func() (reads freshness.Reads) {
					for _, input := range rule.Inputs {
						if file := find(input); hostfs.IsFile(file) {
							reads.Listed = append(reads.Listed, file)
						}
					}
					return reads
				},
			})
		}
	}
}

// ageGenerated makes each outdated file that no compiler made look older than its inputs, unless it does already.
// A new prerequisite would not do, since Make starts again whenever it has remade a Makefile.
func (t *Tree) ageGenerated(r *rules, outdated map[string]bool) error {
	var files []string
	for file, noticed := range outdated {
		if noticed || t.steps().Steps[file] != nil {
			continue
		}
		// A subfolder's Makefile.in that is older than configure.ac is left to the top folder's rule.
		if files = append(files, file); r.top().Automake && filepath.Base(file) == "Makefile.in" {
			files = append(files, filepath.Join(t.source, "Makefile.in"))
		}
	}
	for _, file := range files {
		if err := os.Chtimes(file, time.Time{}, time.Unix(1, 0)); err != nil && !hostfs.IsMissing(err) {
			return err
		}
	}
	return nil
}
