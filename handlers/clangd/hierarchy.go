package clangd

import (
	"context"
	"slices"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/gen/wire"
	"forgemcp.example/forgemcp/handlers/clangd/nav"
	"forgemcp.example/forgemcp/handlers/clangd/session"
	"forgemcp.example/forgemcp/handlers/clangd/shard"
	"forgemcp.example/forgemcp/runtime/fault"
)

// A hierarchy is that of calls or that of types. Its value is what its members are called.
type hierarchy string

const (
	callHierarchy hierarchy = "function"
	typeHierarchy hierarchy = "class"
)

// check refuses a target that has no place in the hierarchy.
func (of hierarchy) check(q *session.Query, target nav.Target) error {
	if slices.ContainsFunc(target.Symbols, func(s *nav.Symbol) bool {
		return of == callHierarchy && (s.Kind.IsFunction() || s.Kind == shard.Macro || s.Kind == shard.Unknown && !s.Local) ||
			of == typeHierarchy && s.Kind.IsClass()
	}) {
		return nil
	}
	at := q.Location(target.At)
	return fault.New(errcode.InvalidArguments, "the symbol at %s:%d:%d is not a %s", at.Path, at.Line, at.Column, of).
		WithHint("clangd__references finds the uses of any symbol")
}

// heldItem is what an item id stands for.
type heldItem struct {
	name   string
	at     nav.Place
	sha256 string
}

// describe gives a symbol an id, unless its file cannot be read.
func (h *Handler) describe(q *session.Query, s *nav.Symbol) api.HierarchyItem {
	out := api.HierarchyItem{Name: s.Name + s.Arguments, Kind: s.Kind.String(), Location: q.Location(s.Home())}
	if doc := q.Read(s.Home().Path); doc != nil {
		out.ItemID = h.items.add(heldItem{s.Name, s.Home(), doc.SHA256})
	}
	return out
}

// PrepareCallHierarchy serves clangd__prepare_call_hierarchy.
func (h *Handler) PrepareCallHierarchy(ctx context.Context, in api.ClangdPrepareCallHierarchyInput) (out api.ClangdPrepareCallHierarchyOutput, err error) {
	out.Items, err = h.prepare(ctx, callHierarchy, in.ClangdTarget)
	return out, err
}

// PrepareTypeHierarchy serves clangd__prepare_type_hierarchy.
func (h *Handler) PrepareTypeHierarchy(ctx context.Context, in api.ClangdPrepareTypeHierarchyInput) (out api.ClangdPrepareTypeHierarchyOutput, err error) {
	out.Items, err = h.prepare(ctx, typeHierarchy, in.ClangdTarget)
	return out, err
}

func (h *Handler) prepare(ctx context.Context, of hierarchy, target api.ClangdTarget) (items []api.HierarchyItem, err error) {
	err = h.from(ctx, of, api.HierarchyQuery{ClangdTarget: target}, func(q *session.Query, n *nav.Navigator, found nav.Target) error {
		items = nil
		for _, s := range found.Symbols {
			s, err := n.Complete(s)
			if err != nil {
				return err
			}
			items = append(items, h.describe(q, s))
		}
		return nil
	})
	return items, err
}

// from runs a query about the symbol that a target or an id names.
func (h *Handler) from(ctx context.Context, of hierarchy, in api.HierarchyQuery, ask func(*session.Query, *nav.Navigator, nav.Target) error) error {
	checked := func(q *session.Query, n *nav.Navigator, found nav.Target) error {
		if err := of.check(q, found); err != nil {
			return err
		}
		return ask(q, n, found)
	}
	if in.ItemID == "" {
		return h.at(ctx, in.ClangdTarget, checked)
	}
	if in.Symbol != "" || in.Path != "" {
		return fault.New(errcode.InvalidArguments, "pass item_id, or a symbol or position, not both")
	}
	held, err := h.items.get(in.ItemID)
	if err != nil {
		return err
	}
	return h.session.Run(ctx, session.Need{WaitSeconds: in.WaitSeconds}, func(q *session.Query) error {
		if doc := q.Read(held.at.Path); doc == nil || doc.SHA256 != held.sha256 {
			return fault.New(errcode.HandleExpired, "the file of %s has changed since the id was given", held.name).WithHint("pass symbol instead")
		}
		n, err := q.Navigator(ctx)
		if err != nil {
			return err
		}
		found, err := n.DeclaredAt(ctx, held.name, held.at)
		if err != nil {
			return err
		}
		return checked(q, n, found)
	})
}

// Supertypes serves clangd__supertypes.
func (h *Handler) Supertypes(ctx context.Context, in api.ClangdSupertypesInput) (api.ClangdSupertypesOutput, error) {
	out, err := h.relatives(ctx, in.HierarchyQuery, (*nav.Navigator).Supertypes)
	return api.ClangdSupertypesOutput(out), err
}

// Subtypes serves clangd__subtypes.
func (h *Handler) Subtypes(ctx context.Context, in api.ClangdSubtypesInput) (api.ClangdSubtypesOutput, error) {
	return h.relatives(ctx, in.HierarchyQuery, (*nav.Navigator).Derived)
}

func (h *Handler) relatives(ctx context.Context, in api.HierarchyQuery, find func(*nav.Navigator, *nav.Symbol) ([]*nav.Symbol, error)) (out api.ClangdSubtypesOutput, err error) {
	err = h.from(ctx, typeHierarchy, in, func(q *session.Query, n *nav.Navigator, target nav.Target) error {
		class := slices.IndexFunc(target.Symbols, func(s *nav.Symbol) bool { return s.Kind.IsClass() })
		found, err := find(n, target.Symbols[class])
		if err != nil {
			return err
		}
		out = api.ClangdSubtypesOutput{
			Items: h.describeAll(q, found, in.Limit), Total: len(found),
			ClangdCoverage: q.Coverage(), Truncated: overLimit("items", len(found), in.Limit),
		}
		noteDoubts(q, &out.ClangdCoverage, n.UnresolvedDerivations())
		return nil
	})
	return out, err
}

func (h *Handler) describeAll(q *session.Query, symbols []*nav.Symbol, most int) (items []api.HierarchyItem) {
	slices.SortFunc(symbols, func(a, b *nav.Symbol) int { return a.Home().Compare(b.Home()) })
	for _, s := range symbols[:min(len(symbols), most)] {
		items = append(items, h.describe(q, s))
	}
	return items
}

// IncomingCalls serves clangd__incoming_calls.
func (h *Handler) IncomingCalls(ctx context.Context, in api.ClangdIncomingCallsInput) (out api.ClangdIncomingCallsOutput, err error) {
	err = h.from(ctx, callHierarchy, in.HierarchyQuery, func(q *session.Query, n *nav.Navigator, callee nav.Target) error {
		calls, doubts, err := n.Callers(ctx, callee)
		if err == nil {
			out = h.describeCalls(q, calls, doubts, in.Limit)
			out.Symbol = chosen(in.ClangdTarget, callee)
		}
		return err
	})
	return out, err
}

// OutgoingCalls serves clangd__outgoing_calls.
func (h *Handler) OutgoingCalls(ctx context.Context, in api.ClangdOutgoingCallsInput) (out api.ClangdOutgoingCallsOutput, err error) {
	err = h.from(ctx, callHierarchy, in.HierarchyQuery, func(q *session.Query, n *nav.Navigator, caller nav.Target) error {
		calls, doubts, err := n.Callees(ctx, caller)
		if err == nil {
			out = api.ClangdOutgoingCallsOutput(h.describeCalls(q, calls, doubts, in.Limit))
			out.Symbol = chosen(in.ClangdTarget, caller)
		}
		return err
	})
	return out, err
}

func (h *Handler) describeCalls(q *session.Query, calls []nav.Call, doubts []nav.Doubt, most int) api.ClangdIncomingCallsOutput {
	out := api.ClangdIncomingCallsOutput{Total: len(calls), ClangdCoverage: q.Coverage(), Truncated: overLimit("calls", len(calls), most)}
	out.Unverified = unverified(q, &out.ClangdCoverage, doubts)
	for _, c := range calls[:min(len(calls), most)] {
		described := api.Call{HierarchyItem: h.describe(q, c.Symbol)}
		for _, site := range c.Sites {
			described.Sites = append(described.Sites, q.Location(site))
		}
		out.Calls = append(out.Calls, described)
	}
	return out
}

// overLimit counts what a limit leaves out of a list, if anything.
func overLimit(field string, total, most int) *wire.Truncation {
	if total <= most {
		return nil
	}
	return &wire.Truncation{Omitted: map[string]int{field: total - most}, Hint: "raise limit"}
}
