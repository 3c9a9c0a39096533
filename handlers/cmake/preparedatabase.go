package cmake

import "context"

// PrepareDatabase configures the current tree if it needs that, and returns the
// absolute folder of its compilation database: "" if it has none, or there is
// no CMake project. It may run the project's code. Another build system's tree
// is taken as it is.
func (h *Handler) PrepareDatabase(ctx context.Context) (dir, configuration string, err error) {
	t, err := h.resolve(ctx, selection{})
	if err != nil || !isProject(t.source) {
		return "", "", err
	}
	if dir, foreign := h.foreignDatabase(t); foreign {
		return dir, "", nil
	}
	release, err := h.turns.Take(ctx, t.dir)
	if err != nil {
		return "", "", err
	}
	defer release()
	r, err := h.configureIfNeeded(ctx, t)
	// No build tool follows that would notice a new file in a glob.
	if err == nil && r == nil && h.globStaleness(t) != "" {
		r, err = h.configure(ctx, t, configureRequest{})
	}
	if err == nil && r != nil {
		err = r.asError()
	}
	if err != nil || h.describeDatabase(t).Availability != "available" {
		return "", "", err
	}
	return t.dir, t.configuration, nil
}
