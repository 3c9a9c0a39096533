package session

import (
	"context"

	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/handlers/internal/compdb"
)

// findPasses works out how often its compilation reads a document. clangd answers only about the text of the
// file that is open, and not about what that file includes, so each pass takes a parse of its own.
func (q *Query) findPasses(ctx context.Context, doc *Document) error {
	err := q.chooseCommand(ctx, doc)
	if err == nil && doc.passes == nil {
		doc.passes = doc.project.Passes(doc.abs, doc.unit)
	}
	return err
}

// usePass has a document parsed as one pass reads it, for the rest of the query.
func (q *Query) usePass(doc *Document, pass int) {
	if doc.pass != pass {
		doc.pass, doc.command = pass, q.session.passCommandOf(doc.abs, doc.unit, doc.passes[pass])
	}
}

// choosePass changes to the pass that compiles an offset, or comes nearest to it. The current one is kept if it is as good.
func (q *Query) choosePass(ctx context.Context, doc *Document, offset int) error {
	if err := q.findPasses(ctx, doc); err != nil {
		return err
	}
	best, line := doc.pass, doc.LineOf(offset)
	for i, pass := range doc.passes {
		if pass.Distance(line) < doc.passes[best].Distance(line) {
			best = i
		}
	}
	q.usePass(doc, best)
	return nil
}

// EachPass calls visit with a document set to each pass that compiles a line, until it returns false. Line 0 stands
// for any code. There is at least one call. A limit may leave some passes out, and left counts those.
func (q *Query) EachPass(ctx context.Context, doc *Document, line int, visit func() (more bool, _ error)) (left int, _ error) {
	if err := q.choosePass(ctx, doc, doc.LineStart(max(line, 1))); err != nil {
		return 0, err
	}
	wanted := passesWith(doc.passes, line)
	if len(wanted) == 0 {
		wanted = []int{doc.pass}
	}
	for _, pass := range wanted[:min(len(wanted), limit.ClangdPasses)] {
		q.usePass(doc, pass)
		if more, err := visit(); !more || err != nil {
			return 0, err
		}
	}
	return max(len(wanted)-limit.ClangdPasses, 0), nil
}

// IsRepeated reports whether several passes compile a line of a document that has been opened at a place.
func (d *Document) IsRepeated(line int) bool { return len(passesWith(d.passes, line)) > 1 }

func passesWith(passes []compdb.Pass, line int) (found []int) {
	for i, pass := range passes {
		if pass.HasCode && pass.Distance(line) == 0 {
			found = append(found, i)
		}
	}
	return found
}
