package meson

import (
	"forgemcp.example/forgemcp/handlers/internal/freshness"
	"forgemcp.example/forgemcp/handlers/internal/freshness/rules"
)

// Steps implements [build.Auditor].
func (t *Tree) Steps() freshness.Reader { return rules.Ninja(t.Dir, "build.ninja") }
