package debugger

import (
	"errors"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/handlers/debugger/dap"
)

// install gives the adapter a change of breakpoints. It is told of no condition
// or log message; see judgeHit.
func (s *session) install(change breakpoints) error {
	if s.breakpoints.files == nil {
		s.breakpoints.files = map[string]sourceFile{}
	}
	for path, file := range change.files {
		if err := s.installFile(s.breakpoints.files[path], &file); err != nil {
			return err
		}
		s.breakpoints.files[path] = file
	}
	if change.functions != nil {
		if err := s.installFunctions(change.functions); err != nil {
			return err
		}
	}
	if change.throw != nil {
		if err := s.installThrow(change.throw); err != nil {
			return err
		}
	}
	if change.watches != nil {
		return s.installWatches(change.watches)
	}
	return nil
}

func (s *session) installFile(old sourceFile, file *sourceFile) error {
	send := func(path string, wanted []dap.Args) (dap.Body, error) {
		return s.request("setBreakpoints", dap.Args{"source": dap.Args{"path": path}, "breakpoints": wanted})
	}
	// An adapter keeps the hits and the condition of a breakpoint that is sent again.
	for _, path := range old.spellings {
		if _, err := send(path, []dap.Args{}); err != nil {
			return err
		}
	}
	wanted := []dap.Args{}
	for _, bp := range file.set {
		w := dap.Args{"line": bp.Line}
		if bp.Column > 0 {
			w["column"] = bp.Column
		}
		if bp.HitCount > 1 && bp.condition == nil {
			w["hitCondition"] = s.dialect.hitCondition(bp.HitCount)
		}
		wanted = append(wanted, w)
	}
	if s.dialect.followsLinks() {
		file.spellings = file.spellings[:1]
	}
	bind := func(path string) error {
		body, err := send(path, wanted)
		for i, bound := range body.Breakpoints[:min(len(body.Breakpoints), len(file.set))] {
			file.set[i].take(bound)
		}
		return err
	}
	for _, path := range file.spellings {
		if err := bind(path); err != nil {
			return err
		}
	}
	if len(file.set) == 0 || slices.ContainsFunc(file.set, func(bp *breakpoint) bool { return bp.bound.Verified }) {
		return nil
	}
	ending := s.sources.ending(file.spellings[0])
	if ending == "" {
		return nil
	}
	for _, bp := range file.set {
		bp.byEnding = true
	}
	file.spellings = append(file.spellings, ending)
	return bind(ending)
}

func (bp *breakpoint) take(bound dap.Breakpoint) {
	if bp.ids = append(bp.ids, bound.ID); !bp.bound.Verified {
		bp.bound = bound
	}
}

// installFunctions adds one name at a time, since lldb-dap 19 answers in an order of its own.
func (s *session) installFunctions(set []*breakpoint) error {
	send := func(wanted []dap.Args) (dap.Body, error) {
		return s.request("setFunctionBreakpoints", dap.Args{"breakpoints": wanted})
	}
	wanted := []dap.Args{}
	if _, err := send(wanted); err != nil {
		return err
	}
	s.breakpoints.functions = set
	for i, bp := range set {
		if twin := slices.IndexFunc(set[:i], func(other *breakpoint) bool { return other.name == bp.name }); twin >= 0 {
			bp.take(set[twin].bound)
			continue
		}
		wanted = append(wanted, dap.Args{"name": bp.name})
		body, err := send(wanted)
		if err != nil {
			return err
		}
		for _, bound := range body.Breakpoints {
			if s.breakpoints.find(bound.ID) == nil {
				bp.take(bound)
			}
		}
	}
	return nil
}

func (s *session) installThrow(set []*breakpoint) error {
	filters := []string{}
	if len(set) > 0 {
		filters = append(filters, s.dialect.throwFilter())
	}
	body, err := s.request("setExceptionBreakpoints", dap.Args{"filters": filters})
	if err != nil {
		return err
	}
	if s.breakpoints.throw = set; len(set) > 0 {
		// lldb-dap 19 answers with no list.
		set[0].take(append(body.Breakpoints, dap.Breakpoint{Verified: true})[0])
	}
	return nil
}

func (s *session) installWatches(set []*breakpoint) error {
	frame, err := s.frameOf("")
	if err != nil {
		return err
	}
	for _, old := range s.breakpoints.watches {
		for _, id := range old.ids {
			// The adapter may have removed it with its variable.
			if err := s.dialect.unwatch(s, id); err != nil && !isRefusal(err) {
				return err
			}
		}
	}
	s.breakpoints.watches = set
	for _, bp := range set {
		if id, err := s.watch(frame.ID, bp.watched); err != nil {
			bp.bound.Message = err.Error()
		} else {
			bp.take(dap.Breakpoint{ID: id, Verified: true})
		}
	}
	return s.require(paused)
}

func (s *session) watch(frame int64, e *expression) (id int, err error) {
	v, err := s.evaluate(frame, e)
	if err != nil {
		return 0, err
	}
	if v.Path == "" {
		return 0, errors.New("only a variable, or a member or element of one, can be watched")
	}
	if strings.HasSuffix(v.Type, "&") && !s.dialect.readsReferences() {
		v.Path = "*" + v.Path // The reference itself never changes.
	}
	return s.dialect.watch(s, frame, v.Path)
}

func (s *session) watchCause(id int) cause {
	c := cause{reason: "watchpoint"}
	for _, bp := range s.breakpoints.watches {
		if slices.Contains(bp.ids, id) {
			c.description = bp.name + " changed"
		}
	}
	return c
}
