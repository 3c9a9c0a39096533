package hosthook

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/gen/wire"
	"forgemcp.example/forgemcp/handlers/internal/cxxfile"
	"forgemcp.example/forgemcp/runtime/hostfs"
	"forgemcp.example/forgemcp/runtime/lazy"
	"forgemcp.example/forgemcp/runtime/statefile"
)

// An edit has a file's absolute path before and after. They differ when a patch moves the file.
type edit struct{ from, to string }

// edits returns the C and C++ files that the event's tool writes.
func (e event) edits() (edits []edit) {
	if e.Input.File != "" {
		edits = append(edits, edit{hostfs.Abs(e.Dir, e.Input.File), hostfs.Abs(e.Dir, e.Input.File)})
	}
	for line := range strings.Lines(e.Input.Command) {
		header, name, _ := strings.Cut(line, ": ")
		path := hostfs.Abs(e.Dir, strings.TrimSpace(name))
		switch {
		case header == "*** Add File" || header == "*** Update File":
			edits = append(edits, edit{path, path})
		case header == "*** Move to" && len(edits) > 0:
			edits[len(edits)-1].to = path
		}
	}
	return slices.DeleteFunc(edits, func(file edit) bool { return !cxxfile.IsCode(file.to) })
}

const recordVersion = 1

// A record holds the errors that a file had when a session last looked.
type record struct {
	Version int               `json:"version"`
	Errors  []wire.Diagnostic `json:"errors"`
}

// hashed returns errors with a hash in place of each source line, which may hold a secret and is only compared.
func hashed(found []wire.Diagnostic) (kept []wire.Diagnostic) {
	for _, d := range found {
		short := wire.Diagnostic{Severity: d.Severity, Code: d.Code, Message: d.Message}
		short.Text = hashOf(d.Text)
		kept = append(kept, short)
	}
	return kept
}

func hashOf(line string) string { return fmt.Sprintf("%.8x", sha256.Sum256([]byte(line))) }

func (h Hook) recordPath(e event, file edit) string {
	sum := sha256.Sum256([]byte(e.Session + "\x00" + file.to))
	return filepath.Join(h.Dir, fmt.Sprintf("errors-%x.json", sum[:8]))
}

// beforeEdit records the errors that the files have. A file that cannot be checked gets no record.
func (h Hook) beforeEdit(ctx context.Context, e event) error {
	var failures []error
	for _, file := range e.edits() {
		h.prune()
		os.Remove(h.recordPath(e, file))
		var old []wire.Diagnostic
		if hostfs.Exists(file.from) {
			var err error
			if old, _, err = h.errorsOf(ctx, file.from); err != nil {
				failures = append(failures, err)
				continue
			}
		}
		failures = append(failures, statefile.WriteJSON(h.recordPath(e, file), record{recordVersion, hashed(old)}))
	}
	return errors.Join(failures...)
}

// afterEdit describes the errors that the files' records lack. It may have both text and an error.
func (h Hook) afterEdit(ctx context.Context, e event) (string, error) {
	var text strings.Builder
	var failures []error
	for _, file := range e.edits() {
		failures = append(failures, h.describeNewErrors(ctx, &text, e, file))
	}
	return strings.TrimSpace(text.String()), errors.Join(failures...)
}

func (h Hook) describeNewErrors(ctx context.Context, text *strings.Builder, e event, file edit) error {
	data, err := os.ReadFile(h.recordPath(e, file))
	if errors.Is(err, fs.ErrNotExist) {
		return nil // No error is known to be new.
	}
	if err != nil {
		return err
	}
	var old record
	if err := json.Unmarshal(data, &old); err != nil || old.Version != recordVersion {
		return err
	}
	now, doubt, err := h.errorsOf(ctx, file.to)
	if err != nil {
		return err
	}
	// With guessed flags and a header that was never found, every new use of that header is a false error.
	notFound := func(d wire.Diagnostic) bool { return d.Code == "pp_file_not_found" }
	lacksHeader := slices.ContainsFunc(old.Errors, notFound)
	if added := newErrors(old.Errors, now); len(added) > 0 && (doubt == "" || !lacksHeader) {
		describe(text, added, doubt)
	}
	// Edits that the host makes at once share a record, and only the first of them should report an error.
	return statefile.WriteJSON(h.recordPath(e, file), record{recordVersion, hashed(now)})
}

func (h Hook) errorsOf(ctx context.Context, path string) (found []wire.Diagnostic, doubt string, err error) {
	out, err := h.Diagnose(ctx, path)
	for _, d := range out.Diagnostics {
		if d.Severity == wire.SeverityError {
			found = append(found, d)
		}
	}
	return found, out.Note, err
}

// position matches the place that clang puts in the name of an unnamed type, which moves with the lines.
var position = lazy.Regexp(`:\d+:\d+\)`)

// newErrors returns the errors of now that old, which is hashed, does not account for. An edit moves lines, so each
// old error accounts for one with its message: on a line with its text if there is one, or else anywhere.
func newErrors(old, now []wire.Diagnostic) []wire.Diagnostic {
	message := func(d wire.Diagnostic) string { return position.Get().ReplaceAllString(d.Message, ")") }
	oldKey := func(d wire.Diagnostic) string { return message(d) + "\n" + d.Text }
	nowKey := func(d wire.Diagnostic) string { return message(d) + "\n" + hashOf(d.Text) }
	old, now = without(old, oldKey, now, nowKey), without(now, nowKey, old, oldKey)
	return without(now, message, old, message)
}

type keyFunc func(wire.Diagnostic) string

// without returns list less one error for each of others that has the same key.
func without(list []wire.Diagnostic, key keyFunc, others []wire.Diagnostic, otherKey keyFunc) (rest []wire.Diagnostic) {
	counts := map[string]int{}
	for _, d := range others {
		counts[otherKey(d)]++
	}
	for _, d := range list {
		if counts[key(d)]--; counts[key(d)] < 0 {
			rest = append(rest, d)
		}
	}
	return rest
}

func describe(text *strings.Builder, added []wire.Diagnostic, doubt string) {
	text.WriteString("clangd finds new errors after this edit:\n")
	shown := added[:min(len(added), limit.HostHookErrors)]
	for _, d := range shown {
		fmt.Fprintf(text, "%s:%d:%d: error: %s\n", d.Path, d.Line, d.Column, d.Message)
		if d.Text != "" {
			fmt.Fprintf(text, "    %s\n", d.Text)
		}
	}
	if more := len(added) - len(shown); more > 0 {
		fmt.Fprintf(text, "And %d more, which clangd__diagnostics lists.\n", more)
	}
	if doubt != "" {
		fmt.Fprintf(text, "Note: %s\n", doubt)
	}
}
