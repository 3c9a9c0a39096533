package compdb

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"forgemcp.example/forgemcp/runtime/hostfs"
	"forgemcp.example/forgemcp/runtime/lazy"
)

type family int

const (
	unknownFamily family = iota
	gccFamily
	clangFamily
	msvcFamily
)

// A compiler is what can be known of one without running it.
type compiler struct {
	id     string
	path   string
	family family
	// version is the major one, or 0.
	version int
	// target is the triple in a cross compiler's name.
	target string
	// standard is the default value of -std, if it is known.
	standard string
	// The folders that it searches unasked are those of the C++ library, its own,
	// and those of the C library and the system, in that order.
	cxxFolders, ownFolders, systemFolders []string
}

type compilerKey struct {
	path string
	isC  bool
}

var (
	gccName   = lazy.Regexp(`^(?:(.+)-)?(?:gcc|g\+\+|cc|c\+\+)(?:-(\d+)[.\d]*)?(?:-posix|-win32)?$`)
	clangName = lazy.Regexp(`^(?:(.+)-)?(?:clang|clang\+\+|clang-cl|icx|icpx|emcc|em\+\+)(?:-(\d+)[.\d]*)?$`)
	ownFolder = lazy.Regexp(`/(?:gcc|gcc-cross)/[^/]+/[^/]+/include(?:-fixed)?$|/clang/[\d.]+/include$`)
	setting   = lazy.Regexp(`(?m)^set\(CMAKE_(?:C|CXX)_(\w+) "([^"]*)"\)`)
)

func familyOfName(path string) family {
	switch name := programName(path); {
	case name == "cl":
		return msvcFamily
	case clangName.Get().MatchString(name), runtime.GOOS == "darwin" && (name == "cc" || name == "c++"):
		return clangFamily
	case gccName.Get().MatchString(name):
		return gccFamily
	}
	return unknownFamily
}

func isMSVCDriver(path string) bool {
	name := programName(path)
	return name == "cl" || strings.HasPrefix(name, "clang-cl")
}

func (p *Project) compilerOf(f *flagSet) *compiler {
	key := compilerKey{f.driver, f.isC()}
	if strings.ContainsAny(f.driver, `/\`) {
		key.path = hostfs.Abs(f.directory, f.driver)
	}
	if c := p.compilers[key]; c != nil {
		return c
	}
	c := &compiler{path: onPath(key.path)}
	real, _ := filepath.EvalSymlinks(c.path)
	// The real name tells what "c++" is, unless it is that of a launcher.
	if familyOfName(real) == unknownFamily {
		real = c.path
	}
	c.family = familyOfName(real)
	for _, path := range []string{real, c.path} {
		name := programName(path)
		for _, m := range [][]string{gccName.Get().FindStringSubmatch(name), clangName.Get().FindStringSubmatch(name)} {
			if m != nil {
				version, _ := strconv.Atoi(m[2])
				c.version = cmp.Or(c.version, version)
				if strings.Contains(m[1], "-") || m[1] == "avr" {
					c.target = m[1]
				}
			}
		}
	}
	if !c.readRecord(p.buildTree(), key.isC) && c.family == gccFamily {
		c.findFolders(real, key.isC)
	}
	c.id = digest(fmt.Sprint(*c))
	p.compilers[key] = c
	return c
}

// onPath finds a program that is named without a folder.
func onPath(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		for _, path := range []string{filepath.Join(dir, name), filepath.Join(dir, name+".exe")} {
			if filepath.IsAbs(dir) && hostfs.IsFile(path) {
				return path
			}
		}
	}
	return name
}

// readRecord takes what CMake found out about the compiler, if the database is in its build tree.
func (c *compiler) readRecord(tree string, isC bool) bool {
	if tree == "" {
		return false
	}
	name, prefix := "CMakeCXXCompiler.cmake", "gnu++"
	if isC {
		name, prefix = "CMakeCCompiler.cmake", "gnu"
	}
	var record map[string]string
	var newest int64
	versions, _ := os.ReadDir(filepath.Join(tree, "CMakeFiles"))
	for _, version := range versions {
		if first := version.Name()[0]; first < '0' || first > '9' {
			continue
		}
		file := snapshot{path: filepath.Join(tree, "CMakeFiles", version.Name(), name)}
		settings := map[string]string{}
		for _, m := range setting.Get().FindAllStringSubmatch(file.read(), -1) {
			settings[m[1]] = m[2]
		}
		if filepath.Clean(settings["COMPILER"]) == c.path && file.stamp.modified >= newest {
			record, newest = settings, file.stamp.modified
		}
	}
	switch id := record["COMPILER_ID"]; {
	case id == "GNU":
		c.family = gccFamily
	case id == "MSVC":
		c.family = msvcFamily
	case strings.HasSuffix(id, "Clang"), id == "IntelLLVM":
		c.family = clangFamily
	}
	fmt.Sscanf(record["COMPILER_VERSION"], "%d", &c.version)
	if standard := record["STANDARD_COMPUTED_DEFAULT"]; standard != "" {
		c.standard = prefix + standard
	}
	folders := record["IMPLICIT_INCLUDE_DIRECTORIES"]
	c.addFolders(strings.Split(folders, ";"))
	return folders != ""
}

// findFolders looks where GCC installs its headers, for a build that recorded nothing.
func (c *compiler) findFolders(program string, isC bool) {
	prefix := filepath.Dir(filepath.Dir(program))
	pattern := "[0-9]*"
	if c.version > 0 {
		pattern = strconv.Itoa(c.version) + "*"
	}
	own, _ := filepath.Glob(filepath.Join(prefix, "lib*", "gcc*", cmp.Or(c.target, "*"), pattern, "include"))
	if len(own) == 0 {
		return
	}
	c.ownFolders = own[len(own)-1:]
	version := filepath.Base(filepath.Dir(c.ownFolders[0]))
	fmt.Sscanf(version, "%d", &c.version)
	if !c.isCross() {
		// Clang finds the rest by itself, but for the C++ library of a GCC that is not the system's.
		if !isC && prefix != "/usr" {
			triple := filepath.Base(filepath.Dir(filepath.Dir(c.ownFolders[0])))
			for _, cxx := range []string{
				filepath.Join(c.ownFolders[0], "c++"), filepath.Join(prefix, "include", "c++", version),
			} {
				if hostfs.IsFile(filepath.Join(cxx, triple, "bits", "c++config.h")) {
					c.addFolders([]string{cxx, filepath.Join(cxx, triple), filepath.Join(cxx, "backward")})
				}
			}
		}
		return
	}
	for _, base := range []string{filepath.Join(prefix, c.target), filepath.Join(prefix, "lib", c.target)} {
		include := filepath.Join(base, "include")
		if cxx := filepath.Join(include, "c++", version); !isC {
			c.addFolders([]string{cxx, filepath.Join(cxx, c.target), filepath.Join(cxx, "backward")})
		}
		c.addFolders([]string{include, filepath.Join(base, "sysroot/usr/include"), filepath.Join(base, "libc/usr/include")})
	}
}

func (c *compiler) addFolders(folders []string) {
	for _, folder := range folders {
		list := &c.systemFolders
		if slashed := filepath.ToSlash(folder); ownFolder.Get().MatchString(slashed) {
			list = &c.ownFolders
		} else if strings.Contains(slashed, "/c++") {
			list = &c.cxxFolders
		}
		if filepath.IsAbs(folder) && hostfs.Exists(folder) && !slices.Contains(*list, folder) {
			*list = append(*list, folder)
		}
	}
}
