package config

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/runtime/hostfs"
)

// BuildVariables are those that a build depends on, and that some clients pass on only by name.
var BuildVariables = []string{
	"CC", "CXX", "CFLAGS", "CXXFLAGS", "CPPFLAGS", "LDFLAGS", "CPATH", "LIBRARY_PATH", "LD_LIBRARY_PATH",
	"PKG_CONFIG_PATH", "CMAKE_PREFIX_PATH", "CMAKE_TOOLCHAIN_FILE", "CMAKE_GENERATOR", "CMAKE_BUILD_PARALLEL_LEVEL",
	"CMAKE_C_COMPILER_LAUNCHER", "CMAKE_CXX_COMPILER_LAUNCHER", "CCACHE_DIR", "VCPKG_ROOT", "CONAN_HOME", "SDKROOT",
}

// withoutUnset removes the BuildVariables that a client was asked to pass on
// but did not have. It leaves them blank or unexpanded, and Make would take that for the compiler.
func withoutUnset(env []string) []string {
	return slices.DeleteFunc(slices.Clone(env), func(pair string) bool {
		name, value, _ := strings.Cut(pair, "=")
		return slices.Contains(BuildVariables, name) && isUnset(value)
	})
}

func isUnset(value string) bool { return value == "" || strings.HasPrefix(value, "${") }

// Flags returns the settings that were given on the command line, as arguments
// for another start of the server. The workspace is not among them.
func (c *Config) Flags() []string {
	absolute := c.folders()
	var flags []string
	for _, s := range c.settings {
		switch {
		case s.source != "cli" || s.flag == "workspace":
		case absolute[s.flag] != "":
			flags = append(flags, "--"+s.flag+"="+absolute[s.flag])
		case s.value.kind == "list":
			flags = append(flags, "--"+s.flag+"="+strings.Join(s.texts, ","))
		default:
			for _, text := range s.texts {
				flags = append(flags, "--"+s.flag+"="+text)
			}
		}
	}
	return flags
}

// Portable returns a flag's value as it can be committed, for a server that has
// FindFlag. A path starts at the workspace or at ~ if it can. Of NAME=VALUE
// only the name stays, which is also among the variables.
func (c *Config) Portable(flag, value string) (portable string, variables []string, err error) {
	s := c.setting(flag)
	switch {
	case flag == "build-command" || flag == "test-command":
		if portable, variables, err = c.portableCommand(value); err != nil {
			err = fmt.Errorf("--%s could not be committed: %w", flag, err)
		}
		return portable, variables, err
	case s == nil || !s.value.private:
		return value, nil, nil
	case s.value.kind == pairsKind:
		name, given, _ := strings.Cut(value, "=")
		if strings.HasPrefix(given, "${") {
			return value, nil, nil // The client fills it in.
		}
		return name, []string{name}, nil
	case flag == "build-dir":
		return c.besideWorkspace(c.portablePath(value)), nil, nil
	case s.value.split == nil:
		return c.portablePath(value), nil, nil
	}
	paths := s.value.split(value)
	for i, path := range paths {
		paths[i] = c.portablePath(path)
	}
	return strings.Join(paths, string(filepath.ListSeparator)), nil, nil
}

// besideWorkspace gives an absolute path below the workspace's parent as the way from the workspace.
func (c *Config) besideWorkspace(path string) string {
	if rel, inside := Below(filepath.Dir(c.Workspace), path); inside && filepath.IsAbs(path) {
		return "../" + filepath.ToSlash(rel)
	}
	return path
}

func (c *Config) portablePath(path string) string {
	if !filepath.IsAbs(path) {
		return path
	}
	inHome, isInHome := Below(c.Home(), path)
	// The rest of the checkout moves with the workspace.
	for dir, up := c.Workspace, "."; dir != filepath.Dir(dir); dir, up = filepath.Dir(dir), filepath.Join(up, "..") {
		isTop := hostfs.HasEntry(filepath.Join(dir, ".git"))
		if rel, inside := Below(dir, path); inside && (isTop || up == ".") && (!isInHome || len(rel) < len(inHome)) {
			return filepath.ToSlash(filepath.Join(up, rel))
		}
		if isTop {
			break
		}
	}
	if isInHome {
		return strings.TrimSuffix("~/"+filepath.ToSlash(inHome), "/.")
	}
	return path
}

// Below returns the way from dir to a path that is in it, whether or not the path has dir's links resolved.
func Below(dir, path string) (rel string, inside bool) {
	real, _ := filepath.EvalSymlinks(dir)
	for _, base := range []string{dir, real} {
		if rel, err := filepath.Rel(base, path); err == nil && filepath.IsLocal(rel) && base != filepath.Dir(base) {
			return rel, true
		}
	}
	return "", false
}
