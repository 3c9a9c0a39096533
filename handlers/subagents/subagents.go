// Package subagents hands a task to a coding agent's own command line. A call names
// a profile and gives a prompt; all else comes from a file that a person wrote or trusted.
package subagents

import (
	"cmp"
	"context"
	"path/filepath"
	"strings"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/runtime/bound"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/hook"
	"forgemcp.example/forgemcp/runtime/proc"
	"forgemcp.example/forgemcp/runtime/redact"
	"forgemcp.example/forgemcp/runtime/trust"
	"forgemcp.example/forgemcp/runtime/workfs"
)

// Options are what the handler stands on. All are required.
type Options struct {
	Workspaces Workspaces
	// WorkspaceID is that of the workspace whose calls the handler serves.
	WorkspaceID string
	// InWorktree says that this workspace is a worktree.
	InWorktree bool
	Runs       *Runs
	Runner     *proc.Runner
	Secrets    *redact.Redactor
	// Env is the server's own environment, and Home finds the user's home folder.
	Env  []string
	Home func() string
	// GlobalDir has the user's own profiles, and Project the project's.
	GlobalDir string
	Project   trust.Store
	// StateDir is for the records of the project's subagents.
	StateDir string
}

// Workspaces are the places where a subagent can work.
type Workspaces interface {
	// Enter keeps a workspace from being closed or finished until leave is called.
	Enter(id string) (_ Workspace, leave func(), err error)
	// CreateWorktree makes a worktree of the handler's own workspace.
	CreateWorktree(context.Context) (api.WorktreeCreateOutput, error)
}

// A Workspace is a folder or a worktree.
type Workspace struct {
	Files *workfs.FS
	// Hooks is nil if there are none.
	Hooks *hook.Hooks
}

// Handler implements api.SubagentsHandler.
type Handler struct {
	opts  Options
	store store
}

// New reads and starts nothing.
func New(options Options) *Handler { return &Handler{opts: options, store: store(options.StateDir)} }

// Start implements subagent__start.
func (h *Handler) Start(ctx context.Context, in api.SubagentStartInput) (out api.SubagentStartOutput, err error) {
	r, err := h.prepare("subagent__start", in.Profile, in.Prompt)
	if err != nil {
		return out, err
	}
	r.prompt = strings.TrimSpace(r.profile.instructions + "\n\n" + r.prompt)
	r.record = record{
		Version: recordVersion, ID: newID(), Profile: r.profile.Name, Provider: r.profile.Provider,
		Workspace: h.opts.WorkspaceID,
	}
	ctx, release, err := h.claim(ctx, r.record.ID)
	if err != nil {
		return out, err
	}
	defer h.store.prune(r.record.ID)
	defer release()
	var worktree api.WorktreeCreateOutput
	if in.Worktree {
		if worktree, err = h.opts.Workspaces.CreateWorktree(ctx); err != nil {
			return out, err
		}
		r.record.Workspace = worktree.Workspace
	}
	var leave func()
	if r.workspace, leave, err = h.opts.Workspaces.Enter(r.record.Workspace); err != nil {
		return out, err
	}
	defer leave()
	r.record.Root = r.workspace.Files.Root()
	out.Status, out.SubagentRun, err = h.perform(ctx, r)
	out.Warnings = append(out.Warnings, worktree.Warnings...)
	return out, err
}

// Resume implements subagent__resume.
func (h *Handler) Resume(ctx context.Context, in api.SubagentResumeInput) (out api.SubagentResumeOutput, err error) {
	if _, err := h.store.read(in.SubagentID); err != nil {
		return out, err // before the id names a lock
	}
	ctx, release, err := h.claim(ctx, in.SubagentID)
	if err != nil {
		return out, err
	}
	defer release()
	last, err := h.store.read(in.SubagentID)
	if err != nil {
		return out, err
	}
	r, err := h.prepare("subagent__resume", last.Profile, in.Prompt)
	if err != nil {
		return out, err
	}
	switch {
	case last.Session == "":
		return out, cannotResume(last, "its agent never began a conversation")
	case last.Provider != r.profile.Provider:
		return out, cannotResume(last, "its profile now names another provider than "+last.Provider)
	}
	r.record = last
	var leave func()
	if r.workspace, leave, err = h.reenter(&r.record); err != nil {
		return out, err
	}
	defer leave()
	out.Status, out.SubagentRun, err = h.perform(ctx, r)
	return out, err
}

func cannotResume(r record, reason string) error {
	return fault.New(errcode.HandleExpired, "%s cannot be resumed: %s", r.ID, reason).
		WithHint("subagent__start begins a new one")
}

// reenter enters the folder in which a subagent began, since agents keep their conversations by folder.
func (h *Handler) reenter(r *record) (_ Workspace, leave func(), err error) {
	for _, id := range []string{h.opts.WorkspaceID, r.Workspace} {
		w, leave, err := h.opts.Workspaces.Enter(id)
		switch {
		case fault.Is(err, errcode.WorkspaceNotFound):
			continue
		case err != nil:
			return w, nil, err
		case w.Files.Root() == r.Root:
			r.Workspace = id
			return w, leave, nil
		}
		leave()
		if h.opts.InWorktree {
			return Workspace{}, nil, fault.New(errcode.InvalidArguments, "%s works in %s, not in %s", r.ID, r.Workspace, id).
				WithHint("leave workspace out to resume it there, or start a new subagent here")
		}
	}
	return Workspace{}, nil, cannotResume(*r, "its workspace "+r.Workspace+" was finished or closed")
}

// prepare returns a run of a profile, if this server may make one and the agent is installed.
func (h *Handler) prepare(tool, profileName, prompt string) (*run, error) {
	if isMarked(h.opts.Env) {
		return nil, fault.New(errcode.SubagentNested, "a subagent cannot start or resume another")
	}
	if strings.TrimSpace(prompt) == "" {
		return nil, fault.New(errcode.InvalidArguments, "the prompt is blank").WithHint("say what the subagent is to do")
	}
	p, err := h.findProfile(profileName)
	if err != nil {
		return nil, err
	}
	command := cmp.Or(p.Command, p.Provider)
	path := command
	if below, fromHome := strings.CutPrefix(command, "~/"); fromHome {
		path = filepath.Join(h.opts.Home(), below)
	}
	program, found := proc.LookPath(path, h.opts.GlobalDir, h.opts.Runner.Env())
	if !found {
		return nil, fault.New(errcode.ToolUnavailable, "the program of the profile %s, %s, was not found", p.Name, command).
			WithHint("ask the user to install it, or to give its path as the profile's command")
	}
	// Agents take a prompt that starts with / or ! for a command of theirs.
	return &run{tool: tool, profile: p, program: program, prompt: "Task:\n" + prompt}, nil
}

// claim makes the caller the only one, in any server, that runs a subagent.
func (h *Handler) claim(ctx context.Context, id string) (_ context.Context, release func(), err error) {
	ctx, end, err := h.opts.Runs.admit(ctx, id)
	if err != nil {
		return nil, nil, err
	}
	unlock, err := h.store.lock(ctx, id)
	if err != nil {
		end()
		return nil, nil, err
	}
	return ctx, func() { unlock(); end() }, nil
}

// List implements subagent__list.
func (h *Handler) List(context.Context, api.SubagentListInput) (out api.SubagentListOutput, err error) {
	profiles, unread := h.profiles()
	for _, err := range unread {
		out.Problems = append(out.Problems, fault.From(err).Message)
	}
	for _, p := range usable(profiles) {
		description := bound.Text(strings.Join(strings.Fields(p.Description), " "), limit.SubagentDescription)
		out.Profiles = append(out.Profiles,
			api.SubagentProfile{Name: p.Name, Description: description, Provider: p.Provider, Model: p.Model})
	}
	for _, p := range profiles {
		if p.problem != nil {
			out.Problems = append(out.Problems, p.problem.Message+"; "+p.problem.Hint)
		}
	}
	records, problems := h.store.all()
	for _, r := range records {
		out.Subagents = append(out.Subagents, r.shown())
	}
	out.Problems = append(out.Problems, problems...)
	return out, nil
}

// Stop implements subagent__stop. For a subagent that is not running, it only says how that ended.
func (h *Handler) Stop(_ context.Context, in api.SubagentStopInput) (out api.SubagentStopOutput, err error) {
	if _, err := h.store.read(in.SubagentID); err != nil {
		return out, err
	}
	wasHere := h.opts.Runs.stop(in.SubagentID)
	r, err := h.store.get(in.SubagentID)
	if err == nil && r.State == running && !wasHere {
		err = inAnotherServer(r.ID)
	}
	return api.SubagentStopOutput{Subagent: r.shown()}, err
}
