package main

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"forgemcp.example/forgemcp/cmd/dev/pack"
	"forgemcp.example/forgemcp/cmd/dev/plugin"
	"forgemcp.example/forgemcp/runtime/hostfs"
)

// platform is a GOOS and a GOARCH.
type platform struct{ os, arch string }

// release is what every file of one dist shares.
type release struct {
	version string
	date    time.Time
	// legal holds the licence and the notices, by file name.
	legal map[string][]byte
}

// dist builds for every platform, or with the operand "native" only for this machine's.
func (c checkout) dist(operands []string) error {
	if slices.Equal(operands, []string{"native"}) {
		return c.distribute(c.path("dist"), []platform{{runtime.GOOS, runtime.GOARCH}})
	}
	if len(operands) > 0 {
		return fmt.Errorf("dist takes native or nothing, not %q", operands[0])
	}
	var platforms []platform
	for _, system := range []string{"linux", "darwin", "windows"} {
		platforms = append(platforms, platform{system, "amd64"}, platform{system, "arm64"})
	}
	return c.distribute(c.path("dist"), platforms)
}

// distribute replaces dir with the platforms' packages and their checksums. The
// same sources and Go version give the same bytes, on any machine.
func (c checkout) distribute(dir string, platforms []platform) error {
	r, err := c.release()
	if err != nil {
		return err
	}
	if r.legal, err = c.legal(platforms); err != nil {
		return err
	}
	packages, err := r.portablePackages(platforms)
	if err != nil {
		return err
	}
	for _, p := range platforms {
		fmt.Printf("Building %s for %s/%s...\n", r.version, p.os, p.arch)
		binary, manual, err := c.contents(r, p)
		if err != nil {
			return err
		}
		made, err := r.packages(p, binary, manual)
		if err != nil {
			return err
		}
		maps.Copy(packages, made)
	}
	var sums []byte
	for _, name := range slices.Sorted(maps.Keys(packages)) {
		sums = fmt.Appendf(sums, "%x  %s\n", sha256.Sum256(packages[name]), name)
	}
	packages["SHA256SUMS"] = sums
	fmt.Printf("%s", sums)
	return errors.Join(os.RemoveAll(dir), writeTree(dir, packages))
}

// release takes its version from a tag such as v1.2.0 on this commit, or else
// adds the commit to the version in the sources.
func (c checkout) release() (release, error) {
	source, err := os.ReadFile(c.path("cmd/forgemcp/main.go"))
	declared := regexp.MustCompile(`(?m)^var version = "(.+)"`).FindSubmatch(source)
	if declared == nil {
		return release{}, cmp.Or(err, errors.New("cmd/forgemcp/main.go declares no version"))
	}
	git := func(args ...string) string {
		if !hostfs.Exists(c.path(".git")) {
			return ""
		}
		out, _ := c.output("git", args...)
		return strings.TrimSpace(out)
	}
	r := release{version: string(declared[1])}
	commit, seconds, _ := strings.Cut(git("log", "-1", "--no-show-signature", "--format=%H %ct"), " ")
	tag := regexp.MustCompile(`(?m)^v(\d+\.\d+\.\d+)$`).FindStringSubmatch(git("tag", "--points-at", "HEAD"))
	switch {
	case commit == "":
	case git("status", "--porcelain") != "":
		r.version += "+g" + commit[:8] + ".dirty"
	case tag != nil:
		r.version = tag[1]
	default:
		r.version += "+g" + commit[:8]
	}
	epoch, err := strconv.ParseInt(cmp.Or(os.Getenv("SOURCE_DATE_EPOCH"), seconds, "0"), 10, 64)
	if err != nil {
		return r, fmt.Errorf("SOURCE_DATE_EPOCH: %w", err)
	}
	const earliestInZip = 315532800 // 1980
	r.date = time.Unix(max(epoch, earliestInZip), 0).UTC()
	return r, nil
}

// releaseEnv also overrides the user's own settings, which would change the bytes.
func (p platform) releaseEnv() []string {
	return []string{"GOOS=" + p.os, "GOARCH=" + p.arch, "CGO_ENABLED=0", "GOFLAGS=-trimpath", "GOAMD64=v1", "GOARM64=v8.0", "GOWORK=off"}
}

// contents builds the server, and gathers the files that go with it.
func (c checkout) contents(r release, p platform) (binary []byte, manual map[string][]byte, err error) {
	c = c.with(p.releaseEnv()...)
	built, err := c.build("./cmd/forgemcp", "-buildvcs=false", "-ldflags=-s -w -X main.version="+r.version)
	if err != nil {
		return nil, nil, err
	}
	if manual, err = c.docsAndExamples(); err != nil {
		return nil, nil, err
	}
	var errs [2]error
	binary, errs[0] = os.ReadFile(built)
	manual["README.md"], errs[1] = os.ReadFile(c.path("README.md"))
	maps.Copy(manual, r.legal)
	return binary, manual, errors.Join(errs[:]...)
}

// docsAndExamples leaves out what git ignores: it does not make the version dirty,
// and may be an example's .env. The names stand in where there is no repository.
func (c checkout) docsAndExamples() (map[string][]byte, error) {
	all := map[string][]byte{}
	for _, folder := range []string{"docs", "examples"} {
		files, err := readTree(c.path(folder), "build", "build-sanitizers", "out", "cache", ".cache", ".env", "CMakeUserPresets.json")
		if err != nil {
			return nil, err
		}
		for name, data := range files {
			all[folder+"/"+name] = data
		}
	}
	if !hostfs.Exists(c.path(".git")) {
		return all, nil
	}
	ignored, err := c.output("git", "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--", "docs", "examples")
	for name := range strings.SplitSeq(ignored, "\x00") {
		delete(all, name)
	}
	return all, err
}

// portablePackages returns, by name, what suits every platform: the hosts' plugins, the skill, the
// npm launcher and the registry's entry.
func (r release) portablePackages(platforms []platform) (map[string][]byte, error) {
	plugins := plugin.Release{Version: r.version, Legal: r.legal}
	entry := plugins.ServerJSON()
	packages := map[string][]byte{entry.Name: entry.Data}
	var err error
	for host, files := range plugins.ForHosts() {
		if packages[fmt.Sprintf("forgemcp_%s_%s.zip", r.version, host)], err = pack.Zip(files, r.date); err != nil {
			return nil, err
		}
	}
	var targets []plugin.Platform
	for _, p := range platforms {
		targets = append(targets, plugin.Platform{OS: p.os, Arch: p.arch})
	}
	tarball, files := plugins.NPMLauncher(targets)
	packages[tarball], err = pack.TarGz(files, r.date)
	return packages, err
}

// packages returns, by name, a platform's archive, MCPB bundle, npm package and, for Linux, Debian package.
func (r release) packages(p platform, binary []byte, manual map[string][]byte) (map[string][]byte, error) {
	layOut := func(program, manualDir string) []pack.File {
		files := []pack.File{{Name: program, Data: binary, Executable: true}}
		for name, data := range manual {
			files = append(files, pack.File{Name: manualDir + "/" + name, Data: data})
		}
		return files
	}
	plugins, target := plugin.Release{Version: r.version, Legal: r.legal}, plugin.Platform{OS: p.os, Arch: p.arch}
	stem := fmt.Sprintf("forgemcp_%s_%s_%s", r.version, p.os, p.arch)
	packages := map[string][]byte{}
	var errs [4]error
	packages[stem+".mcpb"], errs[0] = pack.Zip(plugins.Bundle(target, binary), r.date)
	tarball, files := plugins.NPMProgram(target, binary)
	packages[tarball], errs[1] = pack.TarGz(files, r.date)
	if p.os == "windows" {
		packages[stem+".zip"], errs[2] = pack.Zip(layOut(stem+"/forgemcp.exe", stem), r.date)
	} else {
		packages[stem+".tar.gz"], errs[2] = pack.TarGz(layOut(stem+"/forgemcp", stem), r.date)
	}
	if p.os == "linux" {
		packages[fmt.Sprintf("forgemcp_%s_%s.deb", r.version, p.arch)], errs[3] = pack.Deb(
			fmt.Sprintf(debControl, r.version, p.arch), layOut("usr/bin/forgemcp", "usr/share/doc/forgemcp"), r.date)
	}
	return packages, errors.Join(errs[:]...)
}

// debControl has no Depends: the binary is static, and works with whichever programs it finds.
const debControl = `Package: forgemcp
Version: %s
Architecture: %s
Maintainer: The ForgeMCP authors <maintainers@forgemcp.example>
Section: devel
Priority: optional
Recommends: cmake (>= 3.23), ninja-build | make, g++ | clang, git, clangd-19 | clangd, clang-format-19 | clang-format, clang-tidy-19 | clang-tidy, lldb-19 | lldb | gdb (>= 14), llvm-19 | llvm
Suggests: ripgrep, ccache
Description: MCP server that gives an AI agent a C++ IDE's tools
 Builds, tests, navigates, debugs and lints CMake projects for a Model Context
 Protocol client. "forgemcp doctor" shows which programs it found.
`
