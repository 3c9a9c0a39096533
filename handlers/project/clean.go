package project

// Clean removes the trees that the server keeps for its own ends. It returns the
// bytes that this has freed, and how many trees stay because they are in use or cannot be removed.
func (h *Handler) Clean() (freed int64, kept int) {
	freed, dirs := h.builds.OwnTrees().Clean()
	return freed, len(dirs)
}
