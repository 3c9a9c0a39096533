package cmake

import (
	"path/filepath"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/handlers/cmake/treefile"
	"forgemcp.example/forgemcp/handlers/internal/compdb"
	"forgemcp.example/forgemcp/runtime/fault"
)

// CurrentTree changes when another tree or configuration becomes current. It reads nothing.
func (h *Handler) CurrentTree() string {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.current.BinaryDir + "\x00" + h.current.Configuration + "\x00" + h.kit
}

// CurrentDatabase returns the absolute folder of the current tree's compilation
// database, and why it may be out of date. Unlike PrepareDatabase it offers
// one that a failed configure left behind, since code can still be read with it.
// Without one, a CMake project gives not_configured and any other folder nothing.
func (h *Handler) CurrentDatabase() (dir, configuration, stale string, err error) {
	t, err := h.locate(selection{})
	if err != nil {
		return "", "", "", err
	}
	if dir, foreign := h.foreignDatabase(t); foreign {
		return dir, "", "", nil
	}
	switch {
	case t.cache != nil && treefile.Exists(filepath.Join(t.dir, compdb.FileName)):
	case isProject(t.source):
		return "", "", "", fault.New(errcode.NotConfigured, "%s has no %s", t.relDir, compdb.FileName)
	default:
		return "", "", "", nil
	}
	if err := h.requireConfigured(t); err != nil {
		stale = h.opts.FS.Scrub(fault.From(err).Message)
	} else if t.reply != nil {
		stale = h.readStaleness(t)
	}
	if stale != "" {
		stale += ", so compiler flags may be out of date: call cmake__configure"
	}
	return t.dir, t.configuration, stale, nil
}
