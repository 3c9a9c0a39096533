package stepgraph

import (
	"cmp"
	"path/filepath"
	"slices"
	"time"

	"forgemcp.example/forgemcp/handlers/internal/build/treefile"
)

// A Reason says why a step has to run. It is worded to follow the name of a file.
type Reason string

// These are about an input.
const (
	Newer   Reason = "newer than what was built from it"
	Future  Reason = "dated in the future, so every build redoes what reads it"
	Changed Reason = "changed, though its time does not show that"
	Gone    Reason = "read by an earlier build, and now gone"
)

// These are about the step itself.
const (
	NotBuilt   Reason = "not built yet, or its output was removed"
	NotWritten Reason = "missing after its command ran: if that never writes it, every build runs the command"
	Always     Reason = "declared to run in every build"
	NewCommand Reason = "its command line changed"
	Untrusted  Reason = "not known to match its inputs"
)

// An Outdated is a step that has to run for a reason of its own, and not only because another one does.
type Outdated struct {
	Step   *Step
	Reason Reason
	// Input is the file that the reason is about, if it is about one.
	Input string
}

// NewerInput is the reason of a step whose input has a later time than its output.
func NewerInput(s *Step, input string) Outdated {
	if time.Until(treefile.ModTime(input)) > time.Second {
		return Outdated{s, Future, input}
	}
	return Outdated{s, Newer, input}
}

// MissingOutput is the reason of a step whose output is not there.
func MissingOutput(s *Step) Outdated {
	switch {
	case s.Kind == Custom && filepath.Base(filepath.Dir(s.Outputs[0])) == "CMakeFiles":
		return Outdated{Step: s, Reason: Always} // It is an add_custom_target.
	case s.Kind == Custom && s.Ran:
		return Outdated{Step: s, Reason: NotWritten}
	}
	return Outdated{Step: s, Reason: NotBuilt}
}

func modTimes() func(string) time.Time {
	known := map[string]time.Time{}
	return func(file string) time.Time {
		t, ok := known[file]
		if !ok {
			t = treefile.ModTime(file)
			known[file] = t
		}
		return t
	}
}

// ByTimes finds the outdated steps as Make does.
func (g *Graph) ByTimes() []Outdated {
	outdated, timeOf := g.MissingInputs(), modTimes()
	for _, s := range g.Steps {
		if s.Kind == Group {
			continue
		}
		built := timeOf(s.Outputs[0])
		if built.IsZero() {
			outdated = append(outdated, MissingOutput(s))
			continue
		}
		for _, input := range s.reads() {
			if timeOf(input).After(built) {
				outdated = append(outdated, NewerInput(s, input))
			}
		}
	}
	return outdated
}

// MissingInputs finds the steps that read a file which is not there, and which nothing makes.
func (g *Graph) MissingInputs() (outdated []Outdated) {
	timeOf := modTimes()
	for _, s := range g.Steps {
		if s.Kind == Group {
			continue
		}
		for _, input := range s.reads() {
			switch maker := g.makers[input]; {
			case !timeOf(input).IsZero():
			case maker == nil:
				outdated = append(outdated, Outdated{s, Gone, input})
			case maker.Kind == Group && len(maker.reads())+len(maker.After) == 0:
				outdated = append(outdated, Outdated{Step: s, Reason: Always}) // This is Meson's PHONY.
			}
		}
	}
	return outdated
}

// AddChanged adds the steps that the build tool would wrongly keep. changed has their
// outputs, each with the input that it no longer matches, or "" if that is not known.
func (g *Graph) AddChanged(outdated []Outdated, changed map[string]string) []Outdated {
	known := map[*Step]bool{}
	for _, o := range outdated {
		known[o.Step] = true
	}
	for _, s := range g.Steps {
		switch input, isChanged := changed[s.Outputs[0]]; {
		case !isChanged || known[s]:
		case input == "":
			outdated = append(outdated, Outdated{Step: s, Reason: Untrusted})
		case treefile.ModTime(input).After(treefile.ModTime(s.Outputs[0])):
			outdated = append(outdated, NewerInput(s, input)) // The rules do not list it.
		default:
			outdated = append(outdated, Outdated{s, Changed, input})
		}
	}
	return outdated
}

// A Cause is one changed input, or all the steps that have one reason of their own.
type Cause struct {
	Reason Reason
	// Files are the input, or else the steps' sources or outputs.
	Files []string
	// Steps counts the commands that run because of it, directly or not.
	Steps int
}

// Causes groups the reasons, the one with the most work first. It also counts all the commands that have to run.
func Causes(outdated []Outdated) (causes []Cause, total int) {
	type key struct {
		reason Reason
		input  string
	}
	groups := map[key][]*Step{}
	var all []*Step
	for _, o := range outdated {
		groups[key{o.Reason, o.Input}], all = append(groups[key{o.Reason, o.Input}], o.Step), append(all, o.Step)
	}
	for k, steps := range groups {
		c := Cause{Reason: k.reason, Files: []string{k.input}, Steps: len(Downstream(steps))}
		if k.input == "" {
			slices.SortFunc(steps, func(a, b *Step) int {
				return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name(), b.Name()))
			})
			c.Files = nil
			for _, s := range steps {
				c.Files = append(c.Files, s.Name())
			}
			c.Files = slices.Compact(c.Files)
		}
		causes = append(causes, c)
	}
	slices.SortFunc(causes, func(a, b Cause) int {
		return cmp.Or(b.Steps-a.Steps, slices.Compare(a.Files, b.Files), cmp.Compare(a.Reason, b.Reason))
	})
	return causes, len(Downstream(all))
}

// Name returns the file by which a person knows the step: its one source, or else its output.
func (s *Step) Name() string {
	if len(s.Sources) == 1 {
		return s.Sources[0]
	}
	return s.Outputs[0]
}
