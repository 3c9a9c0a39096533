package buildtree

import (
	"os"
	"path/filepath"
	"testing"

	"gotest.tools/v3/assert"
)

func TestContaining(t *testing.T) {
	root := t.TempDir()
	for name, text := range map[string]string{
		"config.status": "", "MODULE.bazel": "",
		"cmake/CMakeCache.txt":           "CMAKE_HOME_DIRECTORY:INTERNAL=" + root + "\n",
		"above/CMakeCache.txt":           "CMAKE_HOME_DIRECTORY:INTERNAL=" + filepath.Join(root, "above", "src") + "\n",
		"meson/meson-private/x":          "",
		"meson/sub/CMakeCache.txt":       "",
		"both/meson-private/x":           "",
		"both/CMakeCache.txt":            "",
		"auto/config.status":             "srcdir='..'\n",
		"vendor/config.status":           "",
		"vendor/configure":               "",
		"parent/config.status":           "srcdir='./src'\n",
		"build/script.sh":                "",
		"bazel-tools/rules.bzl":          "",
		"vendor/obj/meson-private/a.dat": "",
	} {
		file := filepath.Join(root, name)
		assert.NilError(t, os.MkdirAll(filepath.Dir(file), 0o700))
		assert.NilError(t, os.WriteFile(file, []byte(text), 0o600))
	}
	assert.NilError(t, os.Symlink(t.TempDir(), filepath.Join(root, "bazel-bin")))

	for rel, want := range map[string]string{
		"cmake": "CMake cmake", "cmake/new/a.h": "CMake cmake", "meson/sub/a.h": "Meson meson", "both/a": "Meson both",
		"auto/config.h": "autotools auto", "bazel-bin/a.h": "Bazel bazel-bin", "vendor/obj/a.h": "Meson vendor/obj",
		"config.status": "autotools .", "src/.deps/a.Po": "autotools .",
		".": "", "a.c": "", "vendor/a.c": "", "parent/src/a.c": "", "above/src/a.c": "",
		"build/script.sh": "", "bazel-tools/rules.bzl": "",
	} {
		got := ""
		if top, tree, found := Containing(root, rel, nil); found {
			got = string(tree.System) + " " + top
		}
		assert.Check(t, got == want, "%s: got %q, want %q", rel, got, want)
	}
}
