package visualstudio

import (
	"path"
	"strings"

	"forgemcp.example/forgemcp/runtime/lazy"
)

// Toolset is one version of an instance's C++ tools, which run on Host and
// compile for Target.
type Toolset struct {
	Instance              Instance
	Version, Host, Target string
}

// Folder holds cl.exe, if that combination is installed.
func (t Toolset) Folder() string {
	return t.Instance.below("VC/Tools/MSVC/" + t.Version + "/bin/Host" + t.Host + "/" + t.Target)
}

// Hosts lists the compilers that a machine can run, the fastest first.
func Hosts(machine string) []string {
	switch machine {
	case "arm64":
		return []string{"arm64", "x64", "x86"}
	case "x64":
		return []string{"x64", "x86"}
	}
	return []string{"x86"}
}

var compilerPath = lazy.Regexp(`^(.+)/vc/tools/msvc/(\d+(?:\.\d+)+)/bin/host(x64|x86|arm64)/(x64|x86|arm64)/cl(?:\.exe)?$`)

// ToolsetOf returns the toolset that a cl.exe is part of. The path may come from
// a build tree, so it counts only if it is in one of the instances.
func ToolsetOf(compiler string, instances []Instance) (Toolset, bool) {
	if m := compilerPath.Get().FindStringSubmatch(foldPath(compiler)); m != nil {
		for _, instance := range instances {
			if foldPath(instance.Path) == m[1] {
				return Toolset{instance, m[2], m[3], m[4]}, true
			}
		}
	}
	return Toolset{}, false
}

// Driver returns "cl" or "clang-cl" for a compiler of that name, and "" for any other.
func Driver(compiler string) string {
	if name := strings.TrimSuffix(path.Base(foldPath(compiler)), ".exe"); name == "cl" || name == "clang-cl" {
		return name
	}
	return ""
}

// ClangTarget is the triple that makes clang-cl compile for the toolset's target.
func (t Toolset) ClangTarget() string {
	return map[string]string{"x64": "x86_64", "x86": "i686", "arm64": "aarch64"}[t.Target] + "-pc-windows-msvc"
}

// GeneratorArguments make a Visual Studio generator, which ignores CC and CXX,
// use the toolset. Another release's generator gets only the platform.
func (t Toolset) GeneratorArguments(generator, driver string) []string {
	if !strings.HasPrefix(generator, "Visual Studio") {
		return nil
	}
	args := []string{"-A", Platform(t.Target)}
	if generator != t.Instance.Generator() {
		return args
	}
	tools := "host=" + strings.Replace(t.Host, "arm64", "ARM64", 1)
	if driver == "clang-cl" {
		tools = "ClangCL," + tools
	}
	return append(args, "-T", tools, "-DCMAKE_GENERATOR_INSTANCE:INTERNAL="+strings.ReplaceAll(t.Instance.Path, `\`, "/"))
}
