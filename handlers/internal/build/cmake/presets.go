package cmake

import (
	"errors"
	"io/fs"
	"os"
	"runtime"
	"strings"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/handlers/internal/build/cmake/presets"
	"forgemcp.example/forgemcp/handlers/internal/build/treefile"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/proc"
)

// Presets returns the presets of a source folder, or of the default one, and that folder from the workspace.
func (s *System) Presets(sourceDir string, current build.Selection) (*presets.Set, string, error) {
	t := &Tree{system: s}
	if err := t.setSource(sourceDir, current); err != nil {
		return nil, "", err
	}
	if info, err := os.Stat(t.source); err != nil || !info.IsDir() {
		return nil, "", fault.New(errcode.NoCMakeProject, "there is no folder %q", t.relSource)
	}
	set, err := s.loadPresets(t.source)
	return set, t.relSource, err
}

// PresetDir returns a preset's build folder as results name it, or an error if it is out of reach.
func (s *System) PresetDir(p *presets.Configure, relSource string) (string, error) {
	return (&Tree{system: s, source: s.FS.Abs(relSource)}).resolveDir(p.BinaryDir)
}

// loadPresets reads the presets afresh, from files inside the workspace only.
func (s *System) loadPresets(source string) (*presets.Set, error) {
	set, err := presets.Load(presets.Host{
		SourceDir: source,
		System:    hostSystemName(),
		Getenv:    func(name string) string { return proc.Getenv(s.Runner.Env(), name) },
		ReadFile: func(path string) ([]byte, error) {
			if _, err := s.FS.Resolve(path); err != nil {
				return nil, errors.New(fault.From(err).Message)
			}
			if !treefile.Exists(path) {
				return nil, fs.ErrNotExist
			}
			return treefile.Read(path)
		},
	})
	if err != nil {
		return nil, fault.New(errcode.InvalidPresets, "%s", s.FS.Scrub(err.Error()))
	}
	return set, nil
}

func hostSystemName() string {
	return strings.Replace(strings.ToUpper(runtime.GOOS[:1])+runtime.GOOS[1:], "bsd", "BSD", 1)
}

// unusablePreset explains why a name gave no preset; p is nil if there is none.
func unusablePreset(name string, p *presets.Preset, set *presets.Set) error {
	var err *fault.Error
	switch {
	case len(set.Files) == 0:
		return fault.New(errcode.InvalidArguments,
			"there is no preset %.100q: the source folder has no CMakePresets.json", name).
			WithHint("leave preset out")
	case p == nil:
		err = fault.New(errcode.InvalidArguments, "there is no preset %.100q", name)
	case p.Hidden:
		err = fault.New(errcode.InvalidArguments, "preset %q is hidden: it is only for inheriting", name)
	default:
		err = fault.New(errcode.InvalidArguments, "preset %q is disabled: %s", name, p.Disabled)
	}
	return err.WithHint("%s", build.Suggest(name, set.Names(), "cmake__list_presets lists them all"))
}
