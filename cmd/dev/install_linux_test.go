package main

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"gotest.tools/v3/assert"

	"forgemcp.example/forgemcp/runtime/mcptest"
)

// TestInstall compiles for one platform and with one set of flags, since each
// other one would be a whole build on an empty cache.
func TestInstall(t *testing.T) {
	host := platform{runtime.GOOS, runtime.GOARCH}
	// The working tree, committed afresh, is the same whatever history the checkout has.
	origin := testCheckout(t, t.TempDir())
	assert.NilError(t, copyTree(mcptest.ModuleRoot(), origin.root, ".git", ".cache", "node_modules", "dist"))
	commitAll(t, origin)
	c := testCheckout(t, t.TempDir())
	must(t, c, "git", "clone", "--quiet", "--depth=1", "file://"+origin.root, ".")

	dist := c.in(filepath.Join(t.TempDir(), "dist"))
	assert.NilError(t, c.distribute(dist.root, []platform{host}))
	r, err := c.release()
	assert.NilError(t, err)
	assert.Equal(t, strings.Count(must(t, dist, "sha256sum", "--check", "SHA256SUMS"), ": OK\n"), 11)
	stem := "forgemcp_" + r.version + "_linux_" + host.arch

	t.Run("notices", func(t *testing.T) {
		for pattern, list := range map[string][]string{"*.zip": {"unzip", "-l"}, "*.mcpb": {"unzip", "-l"},
			"*gz": {"tar", "-tzf"}, "*.deb": {"dpkg-deb", "--contents"}} {
			packages, _ := filepath.Glob(dist.path(pattern))
			assert.Assert(t, len(packages) > 0, pattern)
			for _, file := range packages {
				names := must(t, dist, list[0], list[1], file)
				assert.Check(t, strings.Contains(names, "LICENSE\n"), file)
				assert.Check(t, strings.Contains(names, "THIRD-PARTY-NOTICES.txt\n"), file)
			}
		}
	})

	t.Run("archive", func(t *testing.T) {
		home := c.in(t.TempDir())
		must(t, home, "tar", "-xzf", dist.path(stem+".tar.gz"), "--strip-components=1")
		assert.Equal(t, must(t, home, home.path("forgemcp"), "version"), "forgemcp "+r.version+"\n")
		notices, err := os.ReadFile(home.path("THIRD-PARTY-NOTICES.txt"))
		assert.NilError(t, err)
		assert.Assert(t, strings.Contains(string(notices), "==== github.com/modelcontextprotocol/go-sdk: LICENSE"))
		buildAndTestExample(t, home, home.path("forgemcp"))
	})

	t.Run("deb", func(t *testing.T) {
		deb, root := dist.path("forgemcp_"+r.version+"_"+host.arch+".deb"), c.in(t.TempDir())
		assert.Equal(t, must(t, c, "dpkg-deb", "--field", deb, "Version"), r.version+"\n")
		assert.Assert(t, strings.HasPrefix(must(t, c, "dpkg-deb", "--field", deb, "Recommends"), "cmake (>= 3.23), ninja-build"))
		must(t, c, "dpkg-deb", "--raw-extract", deb, root.root)
		must(t, root, "md5sum", "--check", "--quiet", "DEBIAN/md5sums")
		assert.Equal(t, must(t, root, root.path("usr/bin/forgemcp"), "version"), "forgemcp "+r.version+"\n")
	})

	t.Run("git", func(t *testing.T) {
		bin := t.TempDir()
		must(t, c.with(host.releaseEnv()...).with("GOBIN="+bin), "go", "install", "./cmd/forgemcp")
		buildAndTestExample(t, c, filepath.Join(bin, "forgemcp"))
	})
}

// buildAndTestExample uses the copy of the example that came with the program.
func buildAndTestExample(t *testing.T, c checkout, program string) {
	project, err := c.example()
	assert.NilError(t, err)
	for _, step := range [][2]string{
		{"cmake__build", `{"status": "passed", "configured": true}`},
		{"cmake__ctest_run", `{"status": "passed", "summary": {"failed": 0, "not_run": 0}}`},
	} {
		cmd := c.in(project).server(program, project)
		cmd.Args = append(cmd.Args, "call", step[0])
		out, err := cmd.Output()
		assert.NilError(t, err, "%s", out)
		assert.NilError(t, mcptest.Contains(string(out), step[1]))
	}
}
