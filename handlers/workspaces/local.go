package workspaces

import (
	"sync"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/handlers/workspaces/worktree"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/tool"
	"forgemcp.example/forgemcp/runtime/workfs"
)

// Site is a folder that this server is to work in. Its paths have their links resolved.
type Site struct {
	ID, Root string
	// Worktree is nil for a plain folder.
	Worktree *Worktree
}

// Worktree says where a worktree came from.
type Worktree struct {
	// Source is the root of the workspace that it was made from, which is no worktree.
	Source string `json:"source"`
	Branch string `json:"branch"`
	Target string `json:"target"`
}

// Origin returns the folder whose settings, path policy and trust hold at the site.
func (s Site) Origin() string {
	if s.Worktree != nil {
		return s.Worktree.Source
	}
	return s.Root
}

func (r record) site() Site { return Site{ID: r.ID, Root: r.Root, Worktree: r.Worktree} }

// Local is the state of a workspace that this server runs itself.
type Local struct {
	Files *workfs.FS
	Tools *tool.Dispatcher
	// Worktrees are those that are made from this workspace.
	Worktrees *worktree.Source
	// HasProcesses reports whether one from process__start is still running.
	HasProcesses func() bool
	// Close ends every job and process.
	Close func()
}

// running is a workspace's entry in Handler.running, and is guarded by Handler.mu.
type running struct {
	local    *Local // nil until the first call
	calls    int
	reserved bool
}

// Enter returns the state of the open folder or worktree with the id, for a program that edits it for a
// long time. Until leave is called, this server cannot close it, and no server can finish it.
func (h *Handler) Enter(id string) (_ *Local, leave func(), err error) {
	r, err := h.find(id)
	if err != nil {
		return nil, nil, err
	}
	if r.Kind != worktreeKind {
		return h.enter(r)
	}
	release, err := h.opts.Default.Worktrees.Use(r.Worktree.Branch)
	if err != nil {
		return nil, nil, err
	}
	local, leaveHere, err := h.enter(r)
	if err != nil {
		release()
		return nil, nil, err
	}
	return local, func() { release(); leaveHere() }, nil
}

// enter returns the state of a folder or a worktree, which it makes on first use.
// The workspace cannot be closed until leave is called.
func (h *Handler) enter(r record) (_ *Local, leave func(), err error) {
	if r.ID == defaultID {
		return h.opts.Default, func() {}, nil
	}
	if err := h.checkSite(r); err != nil {
		h.stopIfIdle(r.ID) // its clangd would go on watching a folder that is gone
		return nil, nil, err
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	w := h.running[r.ID]
	switch {
	case h.stopped:
		return nil, nil, fault.New(errcode.Cancelled, "the server is shutting down")
	case w != nil && w.reserved:
		return nil, nil, beingClosed(r.ID)
	case w == nil:
		local, err := h.opts.Start(r.site())
		if err != nil {
			return nil, nil, err
		}
		w = &running{local: local}
		h.running[r.ID] = w
	}
	w.calls++
	return w.local, func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		w.calls--
	}, nil
}

// reserve keeps every call out of a workspace until release is called. It
// refuses one that has work under way.
func (h *Handler) reserve(id string) (release func(), err error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	w := h.running[id]
	if w == nil {
		w = &running{}
		h.running[id] = w
	}
	if err := w.checkIdle(id); err != nil {
		return nil, err
	}
	w.reserved = true
	return func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		if w.reserved = false; w.local == nil {
			delete(h.running, id)
		}
	}, nil
}

func (w *running) checkIdle(id string) error {
	if w.reserved {
		return beingClosed(id)
	}
	if w.local == nil {
		return nil
	}
	if jobs := w.local.Tools.Jobs.Running(); len(jobs) > 0 {
		return fault.New(errcode.Busy, "%s is running %s as %s", id, jobs[0].Tool, jobs[0].ID)
	}
	if w.calls > 0 {
		return fault.New(errcode.Busy, "a call is running in %s", id).WithHint("try again once it has returned")
	}
	if w.local.HasProcesses() {
		return fault.New(errcode.Busy, "a process is running in %s", id).WithHint("process__list names it, and process__stop ends it")
	}
	return nil
}

func beingClosed(id string) error {
	return fault.New(errcode.Busy, "%s is being closed or finished", id).WithHint("wait for that call's answer")
}

// stop ends the programs of a reserved workspace. Its next call starts them again.
func (h *Handler) stop(id string) {
	h.mu.Lock()
	w := h.running[id]
	local := w.local
	w.local = nil
	h.mu.Unlock()
	if local != nil {
		local.Close()
	}
}

func (h *Handler) stopIfIdle(id string) {
	if release, err := h.reserve(id); err == nil {
		h.stop(id)
		release()
	}
}

// forget closes a reserved workspace.
func (h *Handler) forget(id string) error {
	h.stop(id)
	return h.open.remove(id)
}

// localJob returns the workspace that has a job, or "".
func (h *Handler) localJob(jobID string) string {
	h.mu.Lock()
	defer h.mu.Unlock()
	for id, w := range h.running {
		if w.local == nil {
			continue
		}
		if _, err := w.local.Tools.Jobs.Find(jobID); err == nil {
			return id
		}
	}
	return ""
}

// Shutdown ends the jobs and processes of all but the default workspace. They stay open.
func (h *Handler) Shutdown() {
	h.mu.Lock()
	h.stopped = true
	var closing sync.WaitGroup
	for _, w := range h.running {
		if w.local != nil {
			closing.Go(w.local.Close)
			w.local = nil
		}
	}
	h.mu.Unlock()
	closing.Wait()
}
