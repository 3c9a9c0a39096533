package quality

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/gitcmd"
	"forgemcp.example/forgemcp/runtime/lazy"
	"forgemcp.example/forgemcp/runtime/proc"
	"forgemcp.example/forgemcp/runtime/textpos"
	"forgemcp.example/forgemcp/runtime/toolchain"
)

const otherLanguage = "Configuration file(s) do(es) not support"

var formatConfigNames = []string{".clang-format", "_clang-format"}

// formatted is what clang-format made of one file.
type formatted struct {
	source
	sha256 string
	// before and after are nil unless the file would change.
	before, after []byte

	skipped    string       // why the project wants it left alone
	err        *fault.Error // why it could not be formatted
	incomplete string       // why a part of it was not
	warning    string
	// unstyled means that nobody chose a style, so that it got clang-format's default.
	unstyled bool
}

// A formatter runs clang-format for one call. It gives the text on stdin, so
// what is formatted is exactly what was hashed.
type formatter struct {
	*Handler
	program  toolchain.Program
	fallback string
	ignored  map[string]bool // by absolute path
	disabled sync.Map        // a config and an extension, to a func() (bool, error)
}

// format writes nothing. A broken config fails the whole call.
func (h *Handler) format(ctx context.Context, paths []string, changed bool, fallback string) ([]formatted, error) {
	if strings.EqualFold(fallback, "none") {
		return nil, fault.New(errcode.InvalidArguments, "the fallback_style none would pass any file unread").
			WithHint("name a style, such as LLVM or Google")
	}
	chosen, err := h.choose(ctx, paths, changed, roleFragment, roleAmbiguous)
	if err != nil {
		return nil, err
	}
	return h.formatChosen(ctx, chosen, fallback)
}

func (h *Handler) formatChosen(ctx context.Context, chosen choice, fallback string) (_ []formatted, err error) {
	f := &formatter{Handler: h, fallback: fallback}
	if f.program, err = h.opts.Tools.Find(ctx, toolchain.ClangFormat); err != nil {
		return nil, err
	}
	sources := slices.DeleteFunc(chosen.sources, func(s source) bool {
		lines := chosen.lines(s.path)
		return !lines.Whole && len(lines.Spans) == 0
	})
	if f.ignored, err = f.listIgnored(ctx, sources); err != nil {
		return nil, err
	}
	results := make([]formatted, len(sources))
	return results, inParallel(ctx, len(sources), func(ctx context.Context, i int) error {
		results[i].source = sources[i]
		return f.formatFile(ctx, &results[i], chosen.lines(sources[i].path))
	})
}

// formatFile puts a fault of this file alone in r, and returns any other.
func (f *formatter) formatFile(ctx context.Context, r *formatted, lines gitcmd.Lines) error {
	abs := f.opts.FS.Abs(r.path)
	file, err := f.opts.FS.Read(r.path)
	if err == nil {
		r.sha256 = file.SHA256
	}
	config := nearest(filepath.Dir(abs), formatConfigNames...)
	switch {
	case f.ignored[abs]:
		r.skipped = "ignored by .clang-format-ignore"
		return nil
	case err != nil:
		r.err = fault.From(err)
		return nil
	}
	r.unstyled = config == "" && f.fallback == ""
	// A config that inherits from none builds on the fallback style, so that is never "none".
	style := []string{"--style=file", "--fallback-style=" + cmp.Or(f.fallback, "LLVM"), "--assume-filename=" + abs}
	after, err := f.reformat(ctx, r, file.Document, lines, style)
	if err != nil {
		// A config that only lacks this file's language still serves the others.
		if ctx.Err() != nil || fault.Is(err, errcode.InvalidConfig) && !strings.Contains(err.Error(), otherLanguage) {
			return err
		}
		r.err = fault.From(err)
		r.err = fault.New(r.err.Code, "%s: %s", r.path, r.err.Message).WithHint("%s", r.err.Hint)
		return nil
	}
	if !bytes.Equal(after, file.Raw) {
		r.before, r.after = file.Raw, append([]byte{}, after...)
		return nil
	}
	disabled, err := f.isDisabled(ctx, config+filepath.Ext(abs), style)
	if disabled {
		r.skipped = "its .clang-format has DisableFormat"
	}
	return err
}

// reformat returns the file's new bytes.
func (f *formatter) reformat(ctx context.Context, r *formatted, doc *textpos.Document, lines gitcmd.Lines, style []string) ([]byte, error) {
	if doc.Text == "" {
		return doc.Raw, nil
	}
	input := doc.Raw
	if doc.Encoding.Wide() {
		input = []byte(doc.Text) // clang-format refuses UTF-16
	}
	// With a cursor, a line of JSON that tells of broken code comes before the text.
	args := append([]string{"--cursor=0"}, style...)
	for _, span := range lines.Spans {
		args = append(args, fmt.Sprintf("--lines=%d:%d", span.First, span.Last))
	}
	output, err := f.run(ctx, input, args...)
	if err != nil {
		return nil, err
	}
	header, text, _ := bytes.Cut(output, []byte("\n"))
	var status struct {
		IncompleteFormat *bool
		Line             int
	}
	if json.Unmarshal(header, &status) != nil || status.IncompleteFormat == nil || len(text) == 0 && strings.TrimSpace(doc.Text) != "" {
		return nil, fault.New(errcode.ToolFailed, "clang-format did not return the text")
	}
	if *status.IncompleteFormat {
		r.incomplete = fmt.Sprintf("clang-format cannot parse the code near line %d, and left that part alone", status.Line)
	}

	mixed := textpos.EndingsOf(doc.Text) == textpos.Mixed
	if !mixed && !doc.Encoding.Wide() {
		return text, nil
	}
	whole := textpos.Edit{End: len(doc.Text), New: string(text)}
	if !doc.Encoding.Wide() {
		whole.New = doc.With(text).Text
	}
	if mixed {
		r.warning = "its mixed line endings are kept; clang-format by itself would unify them"
	}
	return doc.ApplyFitted([]textpos.Edit{whole})
}

var formatDisabled = lazy.Regexp(`(?m)^DisableFormat: +true`)

// isDisabled tells a style that formats nothing from a file that is in order.
func (f *formatter) isDisabled(ctx context.Context, key string, style []string) (bool, error) {
	once, _ := f.disabled.LoadOrStore(key, sync.OnceValues(func() (bool, error) {
		config, err := f.run(ctx, nil, append([]string{"--dump-config"}, style...)...)
		return formatDisabled.Get().Match(config), err
	}))
	return once.(func() (bool, error))()
}

func (f *formatter) run(ctx context.Context, input []byte, args ...string) ([]byte, error) {
	var stdout bytes.Buffer
	_, stderr, result, err := f.opts.Runner.Output(ctx, proc.Command{
		Path: f.program.Path, Args: args, Dir: f.opts.FS.Root(), Stdin: bytes.NewReader(input), Stdout: &stdout,
		Timeout: limit.FormatTimeout, Trusted: true,
	})
	switch {
	case err != nil || result.OK():
		return stdout.Bytes(), err
	case result.TimedOut:
		return nil, fault.New(errcode.Timeout, "clang-format ran past %v", limit.FormatTimeout).WithHint("list the file in .clang-format-ignore")
	case result.ExitCode == 1 && (bytes.Contains(stderr, []byte("Error reading ")) || bytes.Contains(stderr, []byte(otherLanguage))):
		return nil, fault.New(errcode.InvalidConfig, "%s", f.readable(string(stderr)))
	}
	return nil, fault.New(errcode.ToolFailed, "clang-format ended with %s: %s", ending(result), f.readable(string(stderr)))
}

func ending(result proc.Result) string {
	return cmp.Or(result.Signal, fmt.Sprintf("exit code %d", result.ExitCode))
}
