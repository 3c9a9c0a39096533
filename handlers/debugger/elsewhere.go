package debugger

import (
	"forgemcp.example/forgemcp/handlers/internal/testrun"
	"forgemcp.example/forgemcp/runtime/workfs"
)

// In returns a debugger for the programs of another copy of the workspace, such as that of a revision.
func (h *Handler) In(files *workfs.FS) testrun.Debugger {
	options := h.opts
	options.FS, options.Workspace = files, files.Root()
	return New(options)
}
