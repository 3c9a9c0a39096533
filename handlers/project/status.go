package project

import (
	"strings"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/proc"
)

// Component describes the current tree for project__status, whichever system it has.
func (h *Handler) Component() api.Component {
	system, err := h.builds.Identify()
	if err != nil {
		return api.Component{ID: "project", State: "not_configured", Warnings: []string{h.explain(err)}}
	} else if system == "" {
		return api.Component{}
	}
	c := h.builds.Component("project", build.Selection{})
	c.Summary = strings.TrimSpace(system + " " + c.Summary)
	return c
}

// Needs is what doctor has to know of the project.
type Needs struct {
	// System is the driver's name, or "" if no driver serves the folder.
	System string
	// Problems keep the project from being built or tested.
	Problems []string
}

// Needs starts no program.
func (h *Handler) Needs() Needs {
	name, err := h.builds.Identify()
	if err != nil {
		return Needs{Problems: []string{h.explain(err)}}
	}
	needs := Needs{System: name}
	if system, ok := h.builds.System(name).(build.Demander); ok {
		folders, _ := h.builds.Folders(build.Selection{}) // Identify has resolved them.
		for _, program := range system.Programs(folders) {
			if _, found := proc.LookPath(program, folders.Source, h.builds.Runner.Env()); !found {
				needs.Problems = append(needs.Problems,
					"the project needs "+h.builds.FS.Scrub(program)+", which was not found")
			}
		}
	}
	return needs
}

func (h *Handler) explain(err error) string {
	e := fault.From(err)
	return h.builds.FS.Scrub(strings.TrimSuffix(e.Message+"; "+e.Hint, "; "))
}
