package tool

import (
	"fmt"
	"slices"
	"strings"
)

// Enabled says when a toolset is on; see #Toolset in spec/meta.cue.
type Enabled uint8

// The values of Enabled.
const (
	EnabledAlways Enabled = iota
	EnabledDefault
	EnabledDetected
	EnabledOff
)

// Toolset is a named set of tools that the operator switches as one.
type Toolset struct {
	Name    string
	Enabled Enabled
	Specs   []*Spec
}

// Catalog is every toolset that the spec defines.
type Catalog []Toolset

// Spec returns the tool with the name, or nil.
func (c Catalog) Spec(name string) *Spec {
	for _, set := range c {
		if i := slices.IndexFunc(set.Specs, func(s *Spec) bool { return s.Name == name }); i >= 0 {
			return set.Specs[i]
		}
	}
	return nil
}

// Mode caps the effect of the tools that are offered.
type Mode string

// The modes, from the least allowed to the most.
const (
	ReadOnly    Mode = "read-only"
	Workspace   Mode = "workspace"
	Development Mode = "development"
	FullAccess  Mode = "full-access"
)

// Strongest returns the strongest effect that the mode allows.
func (m Mode) Strongest() Effect {
	switch m {
	case Development, FullAccess:
		return Execute
	case Workspace:
		return Write
	}
	return Read
}

// Surface is the part of a catalog that one server offers. It is fixed at start.
type Surface struct {
	Catalog Catalog
	Mode    Mode
	// Flags are those that the operator passed, of the ones that tools ask for.
	Flags []string
	// Addressing is nil unless the server has several workspaces.
	Addressing *Addressing
	chosen     []string // the toolsets that are on
	whole      []string // those of them whose tools are all listed
}

// Select returns the surface for a list of toolsets and of the groups default,
// all and compact. compact offers what default does, but lists only its own tools.
// detected says whether the workspace calls for a toolset that is only on by
// default in some projects; it may be nil.
func (c Catalog) Select(names []string, mode Mode, detected func(toolset string) bool) (Surface, error) {
	s := Surface{Catalog: c, Mode: mode}
	known := []string{"default", "all", "compact"}
	has := func(name string) bool { return slices.Contains(names, name) }
	for _, set := range c {
		known = append(known, set.Name)
		named := has(set.Name) || has("all")
		grouped := set.Enabled == EnabledAlways
		if has("default") || has("compact") {
			grouped = grouped || set.Enabled == EnabledDefault ||
				set.Enabled == EnabledDetected && detected != nil && detected(set.Name)
		}
		if named || grouped {
			s.chosen = append(s.chosen, set.Name)
		}
		if named || grouped && (has("default") || !has("compact")) {
			s.whole = append(s.whole, set.Name)
		}
	}
	for _, name := range names {
		if !slices.Contains(known, name) {
			return s, fmt.Errorf("unknown toolset %q; choose from %s", name, strings.Join(known, ", "))
		}
	}
	return s, nil
}

// Offers reports whether the tool can be called.
func (s Surface) Offers(spec *Spec) bool {
	return slices.Contains(s.chosen, spec.Toolset) && spec.Effect <= s.Mode.Strongest() &&
		(spec.Flag == "" || slices.Contains(s.Flags, spec.Flag))
}

// Lists reports whether the tool is in tools/list.
func (s Surface) Lists(spec *Spec) bool {
	return s.Offers(spec) && (spec.Compact || slices.Contains(s.whole, spec.Toolset))
}

// OffersAll is Offers for tools that are given by name.
func (s Surface) OffersAll(names ...string) bool { return s.all(names, s.Offers) }

// ListsAll is Lists for tools that are given by name.
func (s Surface) ListsAll(names ...string) bool { return s.all(names, s.Lists) }

func (s Surface) all(names []string, holds func(*Spec) bool) bool {
	return !slices.ContainsFunc(names, func(name string) bool {
		spec := s.Catalog.Spec(name)
		return spec == nil || !holds(spec)
	})
}

// namesUnlisted reports whether a text names a tool that can be called, but that a host does not know.
func (s Surface) namesUnlisted(text string) bool {
	named := func(spec *Spec) bool { return strings.Contains(text, spec.Name) && s.Offers(spec) && !s.Lists(spec) }
	return len(s.filter(named)) > 0
}

// Effect returns the most that a call of the tool can do on this surface.
func (s Surface) Effect(spec *Spec) Effect {
	if spec.Forwards {
		return s.Mode.Strongest()
	}
	return spec.Effect
}

// Destructive reports whether a call of the tool can destroy something on this surface.
func (s Surface) Destructive(spec *Spec) bool {
	if spec.Forwards {
		return slices.ContainsFunc(s.Offered(), func(other *Spec) bool { return other.Destructive })
	}
	return spec.Destructive
}

// Specs returns the tools that are listed.
func (s Surface) Specs() []*Spec { return s.filter(s.Lists) }

// Offered returns the tools that can be called, listed or not.
func (s Surface) Offered() []*Spec { return s.filter(s.Offers) }

func (s Surface) filter(keep func(*Spec) bool) (specs []*Spec) {
	for _, set := range s.Catalog {
		for _, spec := range set.Specs {
			if keep(spec) {
				specs = append(specs, spec)
			}
		}
	}
	return specs
}

// Toolsets returns the names of the toolsets that offer at least one tool.
func (s Surface) Toolsets() []string {
	var names []string
	for _, set := range s.Catalog {
		if slices.ContainsFunc(set.Specs, s.Offers) {
			names = append(names, set.Name)
		}
	}
	return names
}
