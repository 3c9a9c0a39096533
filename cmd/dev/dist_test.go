package main

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"testing"
	"time"

	"gotest.tools/v3/assert"

	"forgemcp.example/forgemcp/runtime/mcptest"
)

func TestPackagesAreReproducible(t *testing.T) {
	manual := map[string][]byte{}
	for i := range 20 {
		manual[fmt.Sprintf("docs/%d.md", i)] = []byte{byte(i)}
	}
	made := func(p platform, zone *time.Location) map[string][]byte {
		r := release{version: "1.2.3", date: time.Unix(1e9, 0).In(zone)}
		packages, err := r.packages(p, []byte("program"), manual)
		assert.NilError(t, err)
		return packages
	}
	for p, names := range map[platform][]string{
		{"linux", "arm64"}: {
			"forgemcp-linux-arm64-1.2.3.tgz", "forgemcp_1.2.3_arm64.deb",
			"forgemcp_1.2.3_linux_arm64.mcpb", "forgemcp_1.2.3_linux_arm64.tar.gz",
		},
		{"darwin", "arm64"}: {
			"forgemcp-darwin-arm64-1.2.3.tgz", "forgemcp_1.2.3_darwin_arm64.mcpb", "forgemcp_1.2.3_darwin_arm64.tar.gz",
		},
		{"windows", "amd64"}: {
			"forgemcp-win32-x64-1.2.3.tgz", "forgemcp_1.2.3_windows_amd64.mcpb", "forgemcp_1.2.3_windows_amd64.zip",
		},
	} {
		packages := made(p, time.UTC)
		assert.DeepEqual(t, slices.Sorted(maps.Keys(packages)), names)
		assert.DeepEqual(t, packages, made(p, time.FixedZone("east", 3600)))
	}

	zipped := made(platform{"windows", "amd64"}, time.UTC)["forgemcp_1.2.3_windows_amd64.zip"]
	archive, err := zip.NewReader(bytes.NewReader(zipped), int64(len(zipped)))
	assert.NilError(t, err)
	program, err := fs.ReadFile(archive, "forgemcp_1.2.3_windows_amd64/forgemcp.exe")
	assert.NilError(t, err)
	assert.Equal(t, string(program), "program")
	assert.Equal(t, len(archive.File), 1+len(manual))
}

// testCheckout is a folder whose git ignores the user's settings.
func testCheckout(t *testing.T, root string) checkout {
	return checkout{ctx: t.Context(), root: root, scratch: t.TempDir(), env: mcptest.GitEnv()}
}

func must(t *testing.T, c checkout, name string, args ...string) string {
	t.Helper()
	out, err := c.output(name, args...)
	assert.NilError(t, err, out)
	return out
}

func commitAll(t *testing.T, c checkout) {
	must(t, c, "git", "init", "--quiet")
	must(t, c, "git", "add", "--all")
	must(t, c, "git", "commit", "--quiet", "--message=All")
}

func TestVersionNamesTheSources(t *testing.T) {
	c := testCheckout(t, t.TempDir())
	expect := func(want string) {
		t.Helper()
		r, err := c.release()
		assert.NilError(t, err)
		assert.Equal(t, r.version, want)
	}
	assert.NilError(t, writeTree(c.root, map[string][]byte{"cmd/forgemcp/main.go": []byte("package main\n\nvar version = \"0.3.0\"\n")}))
	expect("0.3.0")
	commitAll(t, c)
	commit := must(t, c, "git", "rev-parse", "HEAD")[:8]
	expect("0.3.0+g" + commit)
	must(t, c, "git", "tag", "v0.3.1")
	expect("0.3.1")
	assert.NilError(t, writeTree(c.root, map[string][]byte{"new": nil}))
	expect("0.3.0+g" + commit + ".dirty")
}

func TestIgnoredFilesAreNotShipped(t *testing.T) {
	c := testCheckout(t, t.TempDir())
	assert.NilError(t, writeTree(c.root, map[string][]byte{
		".gitignore": []byte("*.key\n"), "docs/a.md": nil, "examples/p/é.key": nil, "examples/p/.env": nil,
	}))
	commitAll(t, c)
	files, err := c.docsAndExamples()
	assert.NilError(t, err)
	assert.DeepEqual(t, slices.Collect(maps.Keys(files)), []string{"docs/a.md"})
}
