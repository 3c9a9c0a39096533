package trial

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/cmd/dev/trial/oracle"
)

// cheapRebuild is the most objects that a rename should make stale, if the project has enough such names.
const cheapRebuild = 12

// renameCandidates keeps the order of a sample, but puts the functions that are cheap to rename first.
func renameCandidates(build *oracle.Build, functions []*oracle.Function) []*oracle.Function {
	costs := map[*oracle.Function]int{}
	var candidates []*oracle.Function
	for _, f := range functions {
		if f.Kind == oracle.Constructor || f.Kind == oracle.Destructor || f.Kind == oracle.Operator {
			continue
		}
		paths := map[string]bool{f.Path: true}
		for _, use := range f.Uses {
			paths[use.Path] = true
		}
		// What other files can call is declared in a header, most often the one named like the source.
		stem := func(path string) string { return strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)) }
		stale := map[string]bool{}
		for path, objects := range build.Readers {
			if paths[path] || f.Kind != oracle.Static && stem(path) == stem(f.Path) {
				for _, object := range objects {
					stale[object] = true
				}
			}
		}
		costs[f] = max(len(stale), cheapRebuild)
		candidates = append(candidates, f)
	}
	slices.SortStableFunc(candidates, func(a, b *oracle.Function) int { return costs[a] - costs[b] })
	return candidates
}

// checkRename renames a function, sees whether the project still works, and puts the sources and the build back.
func (r *run) checkRename(ctx context.Context, f *oracle.Function) error {
	args := naming(f).with(arguments{"new_name": f.Name + "_renamed"})
	question := fmt.Sprintf("clangd__rename %s (%s %s)", args, f.Kind, f.Qualified)
	if err := r.backUp(f.Name); err != nil {
		return err
	}
	defer r.restore()
	a, err := r.client.query(ctx, "clangd__rename", args)
	if refused(err) {
		edited, restoreErr := r.restore()
		if len(edited) > 0 {
			r.score.broken++
			r.report("BROKEN "+question+" was refused, yet edited files", edited...)
			return errors.Join(restoreErr, r.mustBuild(ctx))
		}
		r.score.refused++
		r.report("refused "+question, err.Error())
		return restoreErr
	} else if err != nil {
		return err
	}
	for _, change := range a.Changes {
		if !exists(filepath.Join(r.path(backupName), change.Path)) {
			return fmt.Errorf("%s edited %s, which has no backup; delete %s", question, change.Path, r.dir)
		}
	}
	faults, err := r.build(ctx)
	var tests verdicts
	if err == nil && len(faults) == 0 {
		tests, err = r.system().test(r, ctx, "")
	}
	if err != nil {
		return err
	}
	edited, err := r.restore()
	if err != nil {
		return err
	}
	if len(edited) == 0 {
		faults = append(faults, "it succeeded, yet edited no file")
	}
	if err := r.mustBuild(ctx); err != nil {
		return err
	}
	// A test counts against the rename only if it passes without it.
	for _, test := range slices.Concat(tests.failed, tests.skipped) {
		before, err := r.system().test(r, ctx, test)
		if err != nil {
			return err
		}
		if len(before.passed) > 0 {
			faults = append(faults, "the test "+test+" fails")
		}
	}
	if len(faults) > 0 {
		r.score.broken++
		r.report("BROKEN "+question, faults...)
	} else {
		r.score.applied++
		r.report("applied "+question, fmt.Sprintf("files edited: %d; tests passed: %d; skipped or failing anyway: %d",
			len(edited), len(tests.passed), len(tests.failed)+len(tests.skipped)))
	}
	return nil
}

// eachFile visits the regular files below a folder, outside the build tree, by their relative paths.
func eachFile(root string, visit func(path string, data []byte) error) error {
	return fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, err error) error {
		if path == treeName || path == ".git" && entry.IsDir() {
			return fs.SkipDir
		}
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		data, err := os.ReadFile(filepath.Join(root, path))
		if err != nil {
			return err
		}
		return visit(path, data)
	})
}

// backUp copies the files that spell a name. The copies are on disk, so a run that is killed is undone by the next.
func (r *run) backUp(name string) error {
	partial := r.path(backupName + ".partial")
	if err := errors.Join(os.RemoveAll(partial), os.Mkdir(partial, 0o755)); err != nil {
		return err
	}
	err := eachFile(r.workspace(), func(path string, data []byte) error {
		// A build among the sources leaves objects and programs there.
		if !bytes.Contains(data, []byte(name)) || bytes.HasPrefix(data, []byte("\x7fELF")) ||
			bytes.HasPrefix(data, []byte("!<arch>")) {
			return nil
		}
		to := filepath.Join(partial, path)
		return errors.Join(os.MkdirAll(filepath.Dir(to), 0o755), os.WriteFile(to, data, 0o644))
	})
	if err != nil {
		return err
	}
	return os.Rename(partial, r.path(backupName))
}

// restore puts back, and returns, the files that differ from their backups.
func (r *run) restore() (edited []string, err error) {
	backup := r.path(backupName)
	if !exists(backup) {
		return nil, nil
	}
	err = eachFile(backup, func(path string, data []byte) error {
		original := filepath.Join(r.workspace(), path)
		if now, _ := os.ReadFile(original); bytes.Equal(now, data) {
			return nil
		}
		edited = append(edited, path)
		return os.WriteFile(original, data, 0o644)
	})
	if err != nil {
		return edited, err
	}
	return edited, os.RemoveAll(backup)
}
