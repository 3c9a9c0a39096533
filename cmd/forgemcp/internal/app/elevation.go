package app

import (
	"cmp"
	"fmt"
	"slices"

	"forgemcp.example/forgemcp/runtime/privilege"
	"forgemcp.example/forgemcp/runtime/tool"
)

// checkElevation refuses to run arbitrary commands with an administrator's
// rights. --allow-elevated is no setting, so that it cannot be left on in a
// variable or a file.
func checkElevation(p *Program) error {
	surface, err := SelectSurface(p.Config)
	if err != nil {
		return err
	}
	return CheckElevationFor(p, cmp.Or(arbitraryCommands(surface), otherServers(p.Config, surface)))
}

// CheckElevationFor refuses an elevated process, given the name of what would run arbitrary commands, or "".
func CheckElevationFor(p *Program, source string) error {
	how := privilege.Elevated()
	switch {
	case source == "" || how == "":
		return nil
	case !p.AllowElevated:
		return fmt.Errorf("refusing to run %s, since %s runs arbitrary commands; start the server as an ordinary user, or pass --allow-elevated", how, source)
	}
	p.Log.Warn(fmt.Sprintf("running %s because of --allow-elevated: %s runs commands with these rights", how, source))
	return nil
}

// arbitraryCommands names what makes this server run commands that are not a
// project's build, tests or tools, or returns "".
func arbitraryCommands(surface tool.Surface) string {
	switch {
	case slices.Contains(surface.Toolsets(), "exec"):
		return "the exec toolset"
	case surface.OffersAll("subagent__start"):
		return "the subagents toolset"
	}
	return ""
}
