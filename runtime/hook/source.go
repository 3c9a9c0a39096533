package hook

import (
	"path"
	"reflect"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/trust"
)

// The scopes of a rule.
const (
	global  = "global"
	project = "project"
)

// Source is the two folders that hooks come from.
type Source struct {
	// GlobalDir is the user's own, and needs no trust.
	GlobalDir string
	Project   trust.Store
}

// Rules reads the rules as they are now, in the order in which they run.
func (s Source) Rules() []Rule { return s.rulesIn("") }

// rulesIn is Rules for commands that run in a worktree, unless that is "". A
// command may name the worktree's copy of a script, which needs trust as well.
func (s Source) rulesIn(worktree string) []Rule {
	files, err := trust.Own(s.GlobalDir, "hooks")
	rules := rulesOf(global, files)
	if err != nil {
		rules = append(rules, unreadable("hooks", global, err, true))
	}
	files, err = s.Project.Hooks()
	if worktree != "" {
		copies, _ := s.Project.HooksIn(worktree)
		for _, f := range slices.DeleteFunc(copies, trust.File.IsRule) {
			f.Name = "the worktree's " + f.Name
			files = append(files, f)
		}
	}
	rules = append(rules, rulesOf(project, files)...)
	if err != nil {
		rules = append(rules, unreadable("hooks", project, err, s.Project.Granted()))
	}
	return rules
}

// On reports whether any of the rules is the user's own, or was ever trusted.
func On(rules []Rule) bool { return slices.ContainsFunc(rules, func(r Rule) bool { return r.binding }) }

func rulesOf(scope string, files []trust.File) (rules []Rule) {
	// Any rule may name a script that lies beside it.
	script := slices.IndexFunc(files, func(f trust.File) bool { return !f.IsRule() && f.State != trust.Trusted })
	for _, f := range files {
		if !f.IsRule() {
			continue
		}
		name, binding := strings.TrimSuffix(path.Base(f.Name), path.Ext(f.Name)), f.State != trust.New
		if old, lifted := liftedBlock(f); lifted {
			old.Name, old.Scope = name, scope
			rules = append(rules, old)
		}
		if f.State == trust.Removed {
			continue
		}
		if f.Err != nil {
			rules = append(rules, unreadable(name, scope, f.Err, binding))
			continue
		}
		r := parseRule(f.Content)
		r.Name, r.Scope, r.binding = name, scope, binding
		if f.State == trust.Changed && r.Event == "" {
			r.Event = BeforeTool // as it may have been
		}
		if f.State == trust.Trusted && script >= 0 {
			f = files[script]
		}
		if f.State != trust.Trusted && r.Problem == "" {
			r.Problem, r.Untrusted = trust.Refusal(f.Name, f.State).Message, true
		}
		rules = append(rules, r)
	}
	return rules
}

// liftedBlock returns the blocking rule that a person trusted, if its file is
// gone or now covers other calls. It cannot run, and so blocks what it covered.
func liftedBlock(f trust.File) (Rule, bool) {
	if f.State == trust.Trusted || f.Accepted == nil {
		return Rule{}, false
	}
	old, now := parseRule(f.Accepted), parseRule(f.Content)
	old.Problem, old.Untrusted, old.binding = trust.Refusal(f.Name, f.State).Message, true, true
	return old, old.Event.Blocks() && (old.Event != now.Event || !reflect.DeepEqual(old.Matcher, now.Matcher))
}

// unreadable stands for rules that are unknown, and so may be blocking ones.
func unreadable(name, scope string, err error, binding bool) Rule {
	return Rule{Name: name, Scope: scope, Event: BeforeTool, Problem: fault.From(err).Message, binding: binding}
}
