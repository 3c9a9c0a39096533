package gnumake

import (
	"path/filepath"

	"github.com/kballard/go-shellquote"

	"forgemcp.example/forgemcp/handlers/internal/buildout"
)

// nameOverflowingLinks gives each overflow of a memory region the command that the shims saw, since a
// Makefile for firmware often prints none.
func (t *Tree) nameOverflowingLinks(missing []buildout.Missing) {
	links := t.steps().FailedLinks
	for i := range missing {
		m := &missing[i]
		for _, link := range links {
			if m.Kind == buildout.MissingRoom &&
				(len(links) == 1 || filepath.Base(link.Output) == filepath.Base(m.Output)) {
				m.Command, m.Dir = shellquote.Join(link.Words...), link.Dir
			}
		}
	}
}
