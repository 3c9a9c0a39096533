package clangd

import (
	"fmt"
	"strings"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/handlers/clangd/nav"
	"forgemcp.example/forgemcp/handlers/clangd/session"
)

// unverified lists the places that may be uses. An answer that has any is not complete.
func unverified(q *session.Query, coverage *api.ClangdCoverage, doubts []nav.Doubt) (list []api.Unverified) {
	for _, d := range doubts {
		list = append(list, api.Unverified{Location: q.Location(d.Place), Reason: d.Reason})
		coverage.Complete = false
	}
	return list
}

// noteDoubts is unverified for an answer that has only a note to say it in.
func noteDoubts(q *session.Query, coverage *api.ClangdCoverage, doubts []nav.Doubt) {
	if len(doubts) == 0 {
		return
	}
	at := q.Location(doubts[0].Place)
	note := fmt.Sprintf("%d places could not be settled, first %s:%d: %s", len(doubts), at.Path, at.Line, doubts[0].Reason)
	coverage.Complete, coverage.Note = false, strings.TrimSuffix(note+"; "+coverage.Note, "; ")
}
