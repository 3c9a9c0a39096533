package build

import (
	"errors"
	"os"
	"path/filepath"
	"slices"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/handlers/internal/build/treefile"
	"forgemcp.example/forgemcp/runtime/fault"
)

// SharedStateDir is the StateDir of a tree that may share its folder with the sources.
const SharedStateDir = ".forgemcp-build"

// HideFromGit makes a folder, if need be, whose content git and the workspace's tools pass over.
func HideFromGit(dir string) error {
	if treefile.Exists(filepath.Join(dir, ".gitignore")) {
		return nil
	}
	return treefile.Store(filepath.Dir(dir), filepath.Base(dir)+"/.gitignore", []byte("*\n"))
}

// An undriven system is one that only the operator's commands can run.
type undriven struct {
	name string
	// files are patterns for the names in the source folder.
	files       []string
	build, test string
}

var undrivenSystems = []undriven{
	{"Bazel", []string{"MODULE.bazel", "WORKSPACE", "WORKSPACE.bazel", "BUILD.bazel"},
		"bazel build //...", "bazel test --test_output=errors //..."},
	{"west", []string{"west.yml", ".west"}, "west build", "west twister -T ."},
	{"SCons", []string{"SConstruct", "Sconstruct", "sconstruct"}, "scons", "scons test"},
	{"MSBuild", []string{"*.sln", "*.slnx", "*.vcxproj"}, "msbuild -m", ""},
	{"Xcode", []string{"*.xcodeproj", "*.xcworkspace"}, "xcodebuild", "xcodebuild test"},
	{"PlatformIO", []string{"platformio.ini"}, "pio run", "pio test"},
	{"xmake", []string{"xmake.lua"}, "xmake", "xmake test"},
	{"Buck", []string{".buckconfig"}, "buck2 build //...", "buck2 test //..."},
	{"GN", []string{"BUILD.gn"}, "ninja -C out", ""},
	{"Premake", []string{"premake5.lua"}, "premake5 gmake && make", ""},
	{"qmake", []string{"*.pro"}, "qmake && make", "make check"},
	{"Waf", []string{"wscript"}, "./waf configure build", ""},
	{"Ninja", []string{"build.ninja"}, "ninja", "ninja test"},
}

// A noSystemError is what choose returns for a folder that no driver claims.
type noSystemError struct {
	cause *fault.Error
	// seen is the system whose files are there, or "".
	seen string
}

func (e *noSystemError) Error() string { return e.cause.Error() }
func (e *noSystemError) Unwrap() error { return e.cause }

func isNoSystem(err error) bool {
	_, is := errors.AsType[*noSystemError](err)
	return is
}

// noSystem names the build system that a source folder seems to have.
func noSystem(source string) error {
	entries, _ := os.ReadDir(source)
	for _, system := range undrivenSystems {
		for _, entry := range entries {
			matches := func(pattern string) bool { ok, _ := filepath.Match(pattern, entry.Name()); return ok }
			if !slices.ContainsFunc(system.files, matches) {
				continue
			}
			flags := `--build-command "` + system.build + `" and a --test-command`
			if system.test != "" {
				flags = `--build-command "` + system.build + `" --test-command "` + system.test + `"`
			}
			return &noSystemError{seen: system.name, cause: fault.New(errcode.Unsupported,
				"the project is built with %s (%s), whose commands the server lacks", system.name, entry.Name()).
				WithHint("the operator can start it with, for example, %s", flags)}
		}
	}
	return &noSystemError{cause: fault.New(errcode.Unsupported,
		"the source folder has no project of a build system that the server knows").
		WithHint("start the server with --source-dir if the project is in another folder, " +
			"or with --build-command and --test-command")}
}

// Identify returns the name of the driver for calls that name no tree, and starts no program. For a
// project that no driver serves, it returns the error of such calls. A folder with no project gives neither.
func (w *Workspace) Identify() (string, error) {
	system, err := w.choose(Selection{})
	if none, is := errors.AsType[*noSystemError](err); is && none.seen == "" {
		return "", nil
	} else if err != nil {
		return "", err
	}
	return system.About().Name, nil
}

// A Demander is a [System] whose projects need programs that the toolchain's finder does not know.
type Demander interface {
	// Programs returns names to find on PATH, or paths from the source folder.
	Programs(Folders) []string
}
