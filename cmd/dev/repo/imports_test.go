package repo_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
)

const module = "forgemcp.example/forgemcp/"

// layers, from the bottom. A package imports only from its own layer and below.
var layers = [][]string{{"gen/limit", "gen/errcode", "gen/wire", "gen/skill"}, {"runtime/"}, {"gen/api"}, {"handlers/"}, {"cmd/"}}

func layerOf(pkg string) int {
	return slices.IndexFunc(layers, func(prefixes []string) bool {
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(pkg, prefix) })
	})
}

func toolsetOf(pkg string) string {
	if parts := strings.Split(pkg, "/"); parts[0] == "handlers" {
		return parts[1]
	}
	return ""
}

func goList(t *testing.T, arguments ...string) string {
	out, err := exec.Command("go", append([]string{"list"}, arguments...)...).Output()
	assert.NilError(t, err)
	return string(out)
}

func TestImportGraph(t *testing.T) {
	for line := range strings.Lines(goList(t, "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./...")) {
		fields := strings.Fields(line)
		pkg := strings.TrimPrefix(fields[0], module)
		for _, imported := range fields[1:] {
			imported, ours := strings.CutPrefix(imported, module)
			var broken string
			switch {
			case imported == "os/exec" && pkg != "runtime/proc" && !strings.HasPrefix(pkg, "cmd/dev") && !strings.HasPrefix(pkg, "runtime/mcptest"):
				broken = "only runtime/proc starts processes"
			case !ours:
			case layerOf(pkg) == 0 || layerOf(imported) > layerOf(pkg):
				broken = "that is not a lower layer"
			case strings.HasPrefix(pkg, "cmd/specgen") && !strings.HasPrefix(imported, "cmd/specgen"):
				broken = "the generator must build without gen/"
			case toolsetOf(pkg) != "" && !slices.Contains([]string{"", "internal", toolsetOf(pkg)}, toolsetOf(imported)):
				broken = "a toolset never imports a sibling"
			}
			assert.Check(t, broken == "", "%s imports %s: %s", pkg, imported, broken)
		}
	}
}

func TestServerLeavesOutTheGeneratorAndTheTests(t *testing.T) {
	linked := goList(t, "-deps", "./cmd/forgemcp")
	for _, name := range []string{"cuelang.org", "dave/jennifer", "invopop/jsonschema", "gotest.tools", "runtime/mcptest"} {
		assert.Check(t, !strings.Contains(linked, name), "the server links %s", name)
	}
}
