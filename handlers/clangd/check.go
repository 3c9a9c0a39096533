package clangd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/gen/wire"
	"forgemcp.example/forgemcp/handlers/clangd/lsp"
	"forgemcp.example/forgemcp/handlers/clangd/session"
	"forgemcp.example/forgemcp/runtime/fault"
)

// Check returns the diagnostics of files that were just written, and of the sources that include
// them, errors first. It cannot fail, since the edit stands: it says what it left unchecked, and why.
func (h *Handler) Check(ctx context.Context, changes []wire.Change) api.Checked {
	if len(changes) == 0 {
		return api.Checked{}
	}
	// The edited files get their time even if the operator wants no waiting.
	deadline := time.Now().Add(min(h.opts.Wait, limit.EditCheckTime))
	ctx, cancel := context.WithTimeout(ctx, limit.EditCheckTime)
	defer cancel()
	var c editCheck
	err := h.session.Run(ctx, session.Need{}, func(q *session.Query) error {
		c = editCheck{}
		return c.run(ctx, q, changes, deadline)
	})
	if err != nil {
		c.gap("%d edited files, first %s: %s", len(changes), changes[0].Path, reasonOf(err))
	}
	if len(c.doubted) > 0 {
		c.gap("%d files could not be checked for certain, first %s; see note", len(c.doubted), c.doubted[0])
	}
	session.SortDiagnostics(c.found)
	scrub := h.opts.FS.Scrub
	return api.Checked{Diagnostics: c.found, Note: scrub(c.doubt), Unchecked: scrub(strings.Join(c.gaps, "; "))}
}

// An editCheck gathers the outcome of Check.
type editCheck struct {
	// found is nil until a file has been checked.
	found []wire.Diagnostic
	gaps  []string
	// doubted are the files whose reports cannot be trusted, and doubt is the first one's reason.
	doubted []string
	doubt   string
}

func (c *editCheck) run(ctx context.Context, q *session.Query, changes []wire.Change, deadline time.Time) error {
	var paths, others []string
	var edited []session.Subject
	for _, change := range changes {
		paths = append(paths, change.Path)
		doc, err := q.File(change.Path)
		if fault.Is(err, errcode.InvalidArguments) {
			others = append(others, change.Path)
			continue
		} else if fault.Is(err, errcode.FileNotFound) {
			continue // it was deleted, which only its includers can show
		} else if err != nil {
			return err
		}
		subject, err := q.Subject(ctx, doc)
		if err != nil {
			return err
		}
		edited = append(edited, subject)
	}
	includers, unreadable, err := q.Includers(ctx, paths)
	if err != nil {
		return err
	}
	c.diagnose(ctx, q, edited, "edited files")
	ctx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	c.diagnose(ctx, q, includers, "sources that include an edited file")
	c.leave(unreadable, len(includers)+len(unreadable), "sources that include an edited file", "it may not be read")
	c.leave(others, len(changes), "edited files", "not C or C++")
	return nil
}

func (c *editCheck) diagnose(ctx context.Context, q *session.Query, subjects []session.Subject, kind string) {
	var reports []session.Report
	err := ctx.Err()
	if err == nil && len(subjects) > 0 {
		reports, err = q.Diagnose(ctx, subjects...)
	}
	for i, report := range reports {
		// A header's error is shown once, however many sources have it.
		shown := func(d wire.Diagnostic) bool { return session.HasDiagnostic(c.found, d) }
		c.found = append(c.found, slices.DeleteFunc(report.Code, shown)...)
		if c.found == nil {
			c.found = []wire.Diagnostic{}
		}
		if report.Doubt != "" {
			c.doubted, c.doubt = append(c.doubted, subjects[i].Doc.Path), cmp.Or(c.doubt, report.Doubt)
		}
	}
	var left []string
	for _, subject := range subjects[len(reports):] {
		left = append(left, subject.Doc.Path)
	}
	if err != nil {
		c.leave(left, len(subjects), kind, reasonOf(err))
	}
}

func (c *editCheck) leave(paths []string, total int, kind, why string) {
	if len(paths) > 0 {
		c.gap("%d of the %d %s, first %s: %s", len(paths), total, kind, paths[0], why)
	}
}

func (c *editCheck) gap(format string, args ...any) {
	c.gaps = append(c.gaps, fmt.Sprintf(format, args...))
}

func reasonOf(err error) string {
	if errors.Is(err, context.DeadlineExceeded) {
		return "time ran out; a build checks them all"
	}
	if errors.Is(err, lsp.ErrClosed) {
		return "clangd ended while it parsed a file; a build checks them all"
	}
	failure := fault.From(err)
	return strings.TrimSuffix(fmt.Sprintf("%s: %s; %s", failure.Code, failure.Message, failure.Hint), "; ")
}
