package buildout

import (
	"os"
	"path/filepath"
	"slices"

	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/gen/wire"
)

const warningsVersion = 1

// Warnings remembers the warnings of one build tree and configuration, because
// a build prints them only when it compiles their source. The zero value is
// empty, and it can be stored as JSON; another version's is read as empty.
//
// A warning stands while the file that it points at, and some object that it
// was printed for, are as they were. So it goes when the object is rebuilt or
// removed, whoever does that.
type Warnings struct {
	Version int     `json:"version"`
	Traces  []trace `json:"warnings,omitempty"`
}

// A trace is a warning with the evidence that it still holds.
type trace struct {
	Warning   wire.Diagnostic `json:"warning"`
	Files     []stamp         `json:"files,omitempty"`
	NoteFiles []stamp         `json:"note_files,omitempty"`
	Witnesses []witness       `json:"witnesses"`

	// sources were being compiled when it was printed, as far as the message shows.
	sources []string
}

// A witness is a step that printed a warning: its source and its output.
type witness struct {
	Targets []string `json:"targets,omitempty"`
	Files   []stamp  `json:"files"`
	// Count is how many of the warning's reports it stands for.
	Count int `json:"count"`
}

// A stamp is the state of a file. A missing file has a Size of -1.
type stamp struct {
	Path     string `json:"path"`
	Size     int64  `json:"size"`
	Modified int64  `json:"modified"`
}

// stamps caches the present state of files.
type stamps map[string]stamp

func (s stamps) of(path string) stamp {
	now, ok := s[path]
	if !ok {
		now = stamp{Path: path, Size: -1}
		if info, err := os.Stat(path); err == nil {
			now.Size, now.Modified = info.Size(), info.ModTime().UnixNano()
		}
		s[path] = now
	}
	return now
}

func (s stamps) ofAll(remarks ...remark) []stamp {
	var files []stamp
	for _, r := range remarks {
		if r.at.file != nil {
			files = append(files, s.of(r.at.file.path))
		}
	}
	return files
}

func (s stamps) changed(files []stamp) bool {
	return slices.ContainsFunc(files, func(then stamp) bool { return s.of(then.Path) != then })
}

// trace records what a warning depends on, as the build has left it.
func (p *Parser) trace(found *problem, warning wire.Diagnostic) trace {
	t := trace{Warning: warning}
	t.Files, t.NoteFiles = p.stamps.ofAll(found.remark), p.stamps.ofAll(found.notes...)
	for i, from := range found.origins {
		if from.source != nil {
			t.sources = append(t.sources, from.source.path)
		}
		if len(from.outputs) == 0 {
			continue
		}
		w := witness{Count: 1}
		if i == len(found.origins)-1 {
			w.Count = found.count - i
		}
		for _, output := range from.outputs {
			w.Files = append(w.Files, p.stamps.of(filepath.Join(p.opts.BuildDir, output)))
			if target := targetOf(output); target != "" {
				w.Targets = append(w.Targets, target)
			}
		}
		if slices.ContainsFunc(w.Files, func(output stamp) bool { return output.Size < 0 }) {
			continue // the step failed, so the next build runs it again
		}
		if from.source != nil {
			w.Files = append(w.Files, p.stamps.of(from.source.path))
		}
		t.Witnesses = append(t.Witnesses, w)
	}
	return t
}

// Attribute ties the warnings to outputs, for a build tool that does not print which one it is making.
// outputsOf returns what the build has made from a file, which is a source or a header.
func (r Report) Attribute(outputsOf func(file string) []string) {
	now := stamps{}
	for i := range r.traces {
		t := &r.traces[i]
		if len(t.Witnesses) > 0 {
			continue
		}
		var outputs []string
		for _, source := range t.sources {
			outputs = append(outputs, outputsOf(source)...)
		}
		slices.Sort(outputs)
		outputs = slices.Compact(outputs)
		for _, output := range outputs[:min(len(outputs), maxOrigins)] {
			t.Witnesses = append(t.Witnesses, witness{Files: []stamp{now.of(output)}, Count: 1})
		}
	}
}

// Update takes in a finished build, and returns its report with the earlier
// warnings that still stand. Call it after every build, passed or not.
//
// upToDate says whether the build brought a CMake target up to date; nil means
// all of them. The warnings of other targets are kept but not reported, since a
// change to any header or flag may have fixed them. For the same reason none
// are added to a report that has errors.
func (w *Warnings) Update(report Report, upToDate func(target string) bool) Report {
	if w.Version != warningsVersion {
		*w = Warnings{Version: warningsVersion}
	}
	earlier := w.Traces
	w.Traces = slices.Clone(report.traces)
	report.Diagnostics = slices.Clone(report.Diagnostics)
	firstWarning := len(report.Diagnostics) - len(report.traces)
	printed := map[key]int{}
	for i, t := range report.traces {
		printed[t.key()] = i
	}

	now := stamps{}
	behind := func(target string) bool { return upToDate != nil && !upToDate(target) }
	for _, t := range earlier {
		if now.changed(t.Files) {
			continue
		}
		if now.changed(t.NoteFiles) {
			t.Warning.Notes, t.NoteFiles = nil, nil
		}
		t.Witnesses = slices.DeleteFunc(t.Witnesses, func(step witness) bool { return now.changed(step.Files) })
		i, again := printed[t.key()]
		if again {
			t.Witnesses = slices.DeleteFunc(t.Witnesses, w.Traces[i].repeats)
			w.Traces[i].Witnesses = slices.Concat(w.Traces[i].Witnesses, t.Witnesses)
		} else {
			w.Traces = append(w.Traces, t)
		}

		t.Warning.Count = 0
		for _, step := range t.Witnesses {
			if report.Errors == 0 && !slices.ContainsFunc(step.Targets, behind) {
				t.Warning.Count += step.Count
			}
		}
		if again {
			report.Diagnostics[firstWarning+i].Count += t.Warning.Count
		} else if t.Warning.Count > 0 {
			report.Diagnostics = append(report.Diagnostics, t.Warning)
			report.Warnings++
		}
	}
	w.Traces = slices.DeleteFunc(w.Traces, func(t trace) bool { return len(t.Witnesses) == 0 })
	w.Traces = w.Traces[:min(len(w.Traces), max(report.mostWarnings, limit.KeptDiagnostics))]
	return report
}

func (t trace) key() key {
	d := t.Warning
	return key{d.Severity, d.Path, d.Message, d.Line, d.Column}
}

// repeats reports whether t has a witness for the same files as step.
func (t trace) repeats(step witness) bool {
	return slices.ContainsFunc(t.Witnesses, func(own witness) bool { return slices.Equal(own.Files, step.Files) })
}
