package doctor

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"forgemcp.example/forgemcp/runtime/toolchain"
)

// WriteText prints the report for a person, with the verdict last.
func (r Report) WriteText(w io.Writer) error {
	d := r.Discovery
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "Programs")
	for _, tool := range d.Tools {
		state, detail := "ok", purpose(d.System, tool.ID)
		if !tool.Available {
			state, detail = words(string(tool.Reason)), detail+"; "+tool.Hint
		}
		fmt.Fprintf(table, "  %s\t%s\t%s\t%s\t%s\n", tool.ID, state, cmp.Or(tool.Version, "-"), cmp.Or(tool.Source, "-"), detail)
	}
	if len(d.Suites) > 0 {
		fmt.Fprintln(table, "\nSuites")
	}
	for _, suite := range d.Suites {
		state := suite.Hint
		if suite.Selected {
			state = cmp.Or(state, "in use")
		}
		fmt.Fprintf(table, "  %s\t%s\t%s\t%s\t%s\n", suite.Name, cmp.Or(suite.Version, "-"), cmp.Or(suite.ID, "-"), strings.Join(suite.Tools, ", "), state)
	}
	if len(d.Kits) > 0 {
		fmt.Fprintln(table, "\nKits")
	}
	fromEnvironment := false
	for _, kit := range d.Kits {
		state := cmp.Or(words(strings.Join(kit.Reasons, ", ")), "ok")
		if kit.Automatic {
			state += ", used unless another is chosen"
		}
		fmt.Fprintf(table, "  %s\t%s\t%s\t%s\n", kit.ID, kit.Version, kit.Origin, state)
		fromEnvironment = fromEnvironment || kit.Origin == toolchain.Environment
	}
	if fromEnvironment {
		fmt.Fprintln(table, "\nSome clients do not pass CC and CXX on. `forgemcp setup CLIENT` names them in the entry.")
	}
	if len(r.Servers) > 0 {
		fmt.Fprintln(table, "\nOther MCP servers (not contacted; `forgemcp mcp test` does that)")
	}
	for _, s := range r.Servers {
		fmt.Fprintf(table, "  %s\t%s\t%s\t%s\n", s.Name, s.Transport, s.Source, s.State)
	}
	if len(r.Warnings) > 0 {
		fmt.Fprintf(table, "\nWarnings:\n  %s\n", strings.Join(r.Warnings, "\n  "))
	}
	if d.Install != "" {
		fmt.Fprintf(table, "\nTo install what is missing:\n  %s\n", d.Install)
	}
	if d.System != "" {
		fmt.Fprintf(table, "\nBuild system: %s\n", d.System)
	}
	if d.Ready {
		fmt.Fprintln(table, "\nReady to build and test.")
	} else {
		fmt.Fprintf(table, "\nNot ready to build and test:\n  %s\n", strings.Join(d.Problems, "\n  "))
	}
	return table.Flush()
}

func words(reason string) string { return strings.ReplaceAll(reason, "_", " ") }

func purpose(system string, id toolchain.ID) string {
	if isRequired(system, id) && id != toolchain.CompilerLauncher {
		return "required"
	}
	switch id {
	case toolchain.CMake, toolchain.CTest:
		return "only for CMake projects"
	case toolchain.CompilerLauncher:
		return "runs each compilation"
	case toolchain.Ninja, toolchain.Make:
		return "build tool; one is enough"
	case toolchain.GCC, toolchain.GXX, toolchain.Clang, toolchain.ClangXX:
		return "compiler; one family is enough"
	case toolchain.Meson:
		return "only for Meson projects"
	case toolchain.Forge:
		return "only for Foundry projects"
	}
	return "optional"
}
