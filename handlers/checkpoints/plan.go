package checkpoints

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/gen/wire"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/hostfs"
	"forgemcp.example/forgemcp/runtime/workfs"
	"forgemcp.example/forgemcp/runtime/workfs/edit"
	"forgemcp.example/forgemcp/runtime/workfs/gitignore"
)

// A plan is what a restore does. It replaces or deletes only files of now,
// which the restore saves first.
type plan struct {
	files *workfs.FS
	saved *checkpoint
	now   *state

	steps   []edit.Replacement // in path order
	deleted map[string]bool
	// deletedFolded has the same paths, by their lower case.
	deletedFolded map[string]string
	// blocked has why a path that differs from the checkpoint stays as it is.
	blocked map[string]string
	// spared has why a file that the checkpoint lacks is not deleted.
	spared map[string]string
}

func planRestore(ctx context.Context, s *store, id string) (p *plan, err error) {
	p = &plan{files: s.files, deleted: map[string]bool{}, deletedFolded: map[string]string{}, blocked: map[string]string{}, spared: map[string]string{}}
	if p.saved, err = s.load(ctx, id); err != nil {
		return nil, err
	}
	if p.now, err = scan(ctx, s.files, s.git); err != nil {
		return nil, err
	}
	ignoredThen, err := p.oldIgnoreRules(ctx, s)
	if err != nil {
		return nil, err
	}
	for rel, blob := range p.now.blobs {
		switch _, kept := p.saved.blobs[rel]; {
		case kept:
		case !p.saved.surelyLacked(rel) && (p.saved.hadUnsaved(rel) || p.now.index[rel] == (workfs.Blob{}) && ignoredThen(rel)):
			p.spared[rel] = "ignored or left out when the checkpoint was made"
		case p.add(edit.Replacement{Path: rel, Old: blob}):
			p.deleted[rel], p.deletedFolded[strings.ToLower(rel)] = true, rel
		}
	}
	for rel, blob := range p.saved.blobs {
		if old, present := p.now.blobs[rel]; old == blob {
			continue
		} else if present {
			p.add(edit.Replacement{Path: rel, Old: old, New: blob})
		} else if obstacle, there := p.obstacleTo(rel, blob); obstacle != "" {
			p.blocked[rel] = obstacle
		} else if !there {
			p.add(edit.Replacement{Path: rel, New: blob})
		}
	}
	slices.SortFunc(p.steps, func(a, b edit.Replacement) int { return strings.Compare(a.Path, b.Path) })
	return p, ctx.Err()
}

// add takes a step into the plan if the policy allows it.
func (p *plan) add(step edit.Replacement) bool {
	err := p.files.CheckBlobPath(step.Path)
	if refusal, ok := errors.AsType[*fault.Error](err); ok {
		p.blocked[step.Path] = strings.TrimPrefix(refusal.Message, step.Path+" is ")
		return false
	}
	p.steps = append(p.steps, step)
	return true
}

// obstacleTo says what keeps a saved file, which the scan did not take in, from
// being created. there means that it is on the disk already, as it was saved.
func (p *plan) obstacleTo(rel string, blob workfs.Blob) (obstacle string, there bool) {
	if p.files.Hides(rel) {
		return isHidden, false
	}
	if slices.ContainsFunc(slices.Collect(stepsTo(rel)), func(step string) bool { return p.now.sparse[step] }) {
		return "outside the sparse checkout", false
	}
	for step := range stepsTo(rel) {
		info, err := os.Lstat(p.files.Abs(step))
		switch {
		case hostfs.IsMissing(err) || p.deleted[step]:
			return "", false
		case err != nil:
			return isUnreadable, false
		case info.IsDir() && p.now.skipped[step] != "":
			return "within " + step + ": " + p.now.skipped[step], false
		case info.IsDir() && hostfs.HasEntry(p.files.Abs(step+"/.git")):
			return "within " + step + ": " + isRepository, false
		case info.IsDir():
		case p.deletedInOtherCase(step, info):
			return "", false
		case step != rel:
			return step + " is in the way, and stays", false
		default:
			if mode, content, err := p.files.ReadBlob(rel, info); err == nil && blob == (workfs.Blob{Mode: mode, ID: workfs.BlobID(content, len(blob.ID))}) {
				return "", true
			} else if reason := p.now.skipped[rel]; reason != "" {
				return reason, false
			}
			return "ignored now", false
		}
	}
	if !p.willBeEmpty(rel) {
		return "a folder now, with files that stay", false
	}
	return "", false
}

// deletedInOtherCase recognises a file that was renamed from a to A, where both are one name.
func (p *plan) deletedInOtherCase(rel string, info fs.FileInfo) bool {
	other, found := p.deletedFolded[strings.ToLower(rel)]
	if !found {
		return false
	}
	otherInfo, _ := os.Lstat(p.files.Abs(other))
	return os.SameFile(info, otherInfo)
}

func (p *plan) willBeEmpty(dir string) bool {
	return filepath.WalkDir(p.files.Abs(dir), func(abs string, e fs.DirEntry, err error) error {
		if rel, _ := p.files.Rel(abs); err == nil && !e.IsDir() && !p.deleted[rel] {
			return fs.ErrExist
		}
		return err
	}) == nil
}

// oldIgnoreRules returns a test for what the checkpoint's own .gitignore files ignore.
func (p *plan) oldIgnoreRules(ctx context.Context, s *store) (func(rel string) bool, error) {
	var folders []string
	var blobs []workfs.Blob
	for rel, blob := range p.saved.blobs {
		if dir, name := path.Split(rel); name == ".gitignore" && blob.Mode != workfs.LinkMode {
			folders, blobs = append(folders, dir), append(blobs, blob)
		}
	}
	read, texts := s.reader(ctx, p.saved, blobs), map[string][]byte{}
	for i, dir := range folders {
		var err error
		if texts[dir], err = read(blobs[i]); err != nil {
			return nil, err
		}
	}
	parsed := map[string]*gitignore.Rules{}
	return func(rel string) bool {
		var rules *gitignore.Rules
		for step := range stepsTo(rel) {
			dir, _ := path.Split(step)
			if _, known := parsed[dir]; !known {
				parsed[dir] = rules.With(dir, texts[dir])
			}
			if rules = parsed[dir]; rules.Ignores(step, step != rel) {
				return true
			}
		}
		return false
	}, nil
}

// incoming returns the blobs that the steps write, in their order.
func (p *plan) incoming() (blobs []workfs.Blob) {
	for _, step := range p.steps {
		if step.Kind() != edit.Deleted {
			blobs = append(blobs, step.New)
		}
	}
	return blobs
}

func (p *plan) created() (rels []string) {
	for _, step := range p.steps {
		if step.Kind() == edit.Created {
			rels = append(rels, step.Path)
		}
	}
	return rels
}

func (p *plan) summary() api.Restoration {
	out := api.Restoration{Complete: len(p.blocked) == 0}
	counts := map[string]*int{edit.Created: &out.Created, edit.Modified: &out.Modified, edit.Deleted: &out.Deleted}
	for _, step := range p.steps {
		*counts[step.Kind()]++
		out.Changes = append(out.Changes, wire.Change{Path: step.Path, Kind: step.Kind()})
	}
	out.LeftAlone, out.Warning = report(p.files, p.blocked, p.now.skipped, p.spared)
	return out
}

// report lists paths with their reasons, group by group and each once. What the policy hides is not named.
func report(files *workfs.FS, groups ...map[string]string) (list []api.LeftAlone, warning string) {
	listed := map[string]bool{}
	for _, reasons := range groups {
		for _, rel := range slices.Sorted(maps.Keys(reasons)) {
			if files.Hides(rel) {
				warning = "paths that the policy hides are neither saved nor restored"
			} else if !listed[rel] {
				list, listed[rel] = append(list, api.LeftAlone{Path: rel, Reason: reasons[rel]}), true
			}
		}
	}
	return list, warning
}
