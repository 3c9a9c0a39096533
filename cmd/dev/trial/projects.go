package trial

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// A project is a Debian source package, or a folder, to build.
type project struct {
	name string
	// system is nil for the one that the project's files point to.
	system *buildSystem
	// folder is the original of a project that is not a package.
	folder string
	// packages are the Debian packages that its build needs.
	packages []string
	// without is a file to delete, so that the server does not prefer the build system that it belongs to.
	without string
	// variables are the build's options, as NAME=VALUE.
	variables []string
	// targets are built besides the default ones.
	targets []string
	// tests are arguments for the system's test command. They leave out tests that need a network, or minutes.
	tests []string
	// testFile replaces a CMake project's list of tests. In it, ${tree} is the build tree.
	testFile string
	// quick means that it builds and tests in seconds, so that faults can be planted in it.
	quick bool
}

var debianProjects = []project{
	{name: "cjson", quick: true, variables: []string{"ENABLE_CJSON_UTILS=ON"}},
	{name: "tinyxml2", quick: true},
	{name: "yaml-cpp", quick: true, packages: []string{"libgmock-dev"},
		variables: []string{"YAML_CPP_BUILD_TESTS=ON"}},
	{name: "libzip", packages: []string{"zlib1g-dev", "libbz2-dev", "perl"}, variables: []string{
		"BUILD_DOC=OFF", "ENABLE_GNUTLS=OFF", "ENABLE_MBEDTLS=OFF", "ENABLE_OPENSSL=OFF", "ENABLE_LZMA=OFF",
	}, tests: []string{"-E", "zip64_.*creation"}},
	{name: "libquazip1-qt5", packages: []string{"qtbase5-dev", "zlib1g-dev", "libbz2-dev"}, variables: []string{
		"QUAZIP_ENABLE_TESTS=ON", "QUAZIP_QT_MAJOR_VERSION=5", "QUAZIP_FETCH_LIBS=OFF",
	}, targets: []string{"qztest"}},
	// With pkg-config it would find systemd, and a test would write to the system's journal.
	{name: "spdlog", packages: []string{"libfmt-dev", "catch2"}, variables: []string{
		"SPDLOG_BUILD_TESTS=ON", "SPDLOG_FMT_EXTERNAL=ON", "CMAKE_DISABLE_FIND_PACKAGE_PkgConfig=ON",
	}},
	{name: "leveldb", packages: []string{"libgmock-dev", "libbenchmark-dev"},
		variables: []string{"LEVELDB_BUILD_BENCHMARKS=OFF"},
		tests:     []string{"-E", "^(db|autocompact|corruption|table|skiplist|issue.*|fault_injection)_test$"}},
	{name: "libgit2", packages: []string{"zlib1g-dev", "libhttp-parser-dev", "libpcre2-dev", "pkg-config", "python3"},
		variables: []string{"USE_HTTPS=OFF", "USE_NTLMCLIENT=OFF", "USE_HTTP_PARSER=system", "REGEX_BACKEND=pcre2"},
		// Its own tests go online, and have a case that fails for root.
		testFile: `add_test(util "${tree}/util_tests" -xpath::validate_current_user_ownership)
add_test(local "${tree}/libgit2_tests" -sobject -scommit -srevwalk -sdiff::tree)`},
	// The tests that are left out build projects of their own.
	{name: "fmtlib", variables: []string{"FMT_DOC=OFF"},
		tests: []string{"-E", "compile-error|find-package|add-subdirectory|static-export"}},
	{name: "googletest", packages: []string{"python3"},
		variables: []string{"gtest_build_tests=ON", "gtest_build_samples=ON"}},

	{name: "serd", system: mesonSystem(), packages: []string{"meson", "python3"}, variables: []string{"docs=disabled"}},
	{name: "libjsoncpp", quick: true, system: mesonBesideCMake(), packages: []string{"meson", "python3"}},

	{name: "bzip2"},
	{name: "http-parser", variables: []string{"CFLAGS_FAST=-O0 -g"}, targets: []string{"test_g", "parsertrace_g"},
		tests: []string{"test"}},
	{name: "jansson", quick: true, packages: []string{"automake", "libtool"}, without: "CMakeLists.txt"},
	{name: "libyaml", quick: true, packages: []string{"automake", "libtool"}, without: "CMakeLists.txt"},
}

// chooseProjects takes each operand as the name of a known project, or else as a folder.
func chooseProjects(operands []string) ([]project, error) {
	if len(operands) == 0 {
		return debianProjects, nil
	}
	var names []string
	for _, p := range debianProjects {
		names = append(names, p.name)
	}
	var chosen []project
	for _, operand := range operands {
		if i := slices.Index(names, operand); i >= 0 {
			chosen = append(chosen, debianProjects[i])
			continue
		}
		folder, err := filepath.Abs(operand)
		if err == nil {
			folder, err = filepath.EvalSymlinks(folder)
		}
		if err != nil || systemOf(folder) == nil {
			return nil, fmt.Errorf("%s is neither a folder with a project nor one of %s",
				operand, strings.Join(names, ", "))
		}
		name := fmt.Sprintf("%s-%.3x", filepath.Base(folder), sha256.Sum256([]byte(folder)))
		chosen = append(chosen, project{name: name, folder: folder, quick: true})
	}
	return chosen, nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// execute runs a program, and shows its output only if it fails.
func execute(ctx context.Context, dir string, words ...string) error {
	cmd := exec.CommandContext(ctx, words[0], words[1:]...)
	cmd.Dir = dir
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", strings.Join(words, " "), err, output)
	}
	return nil
}

// fetch puts a project's sources in a folder, unless they are there from an earlier run.
func (p project) fetch(ctx context.Context, cache, to string) error {
	if p.folder != "" {
		return copyIfChanged(ctx, p.folder, to)
	}
	if err := install(ctx, p.packages); err != nil || exists(to) {
		return err
	}
	apt, err := sourceApt(ctx, filepath.Join(cache, "apt"))
	if err != nil {
		return err
	}
	download, err := os.MkdirTemp(cache, "download-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(download)
	if err := execute(ctx, download, append(apt, "source", p.name)...); err != nil {
		return err
	}
	unpacked, _ := filepath.Glob(filepath.Join(download, "*", "debian"))
	if len(unpacked) != 1 {
		return fmt.Errorf("apt-get source %s did not unpack one package", p.name)
	}
	if p.without != "" {
		if err := os.Remove(filepath.Join(filepath.Dir(unpacked[0]), p.without)); err != nil {
			return err
		}
	}
	return os.Rename(filepath.Dir(unpacked[0]), to)
}

// sourceApt returns an apt-get command that knows Debian 12's source packages. It has lists of its own, so the
// system's settings stay as they are.
func sourceApt(ctx context.Context, dir string) ([]string, error) {
	const entry = "deb-src [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] " +
		"http://deb.debian.org/debian bookworm main\n"
	list := filepath.Join(dir, "sources.list")
	apt := []string{
		"apt-get", "-o", "Dir::Etc::SourceList=" + list, "-o", "Dir::Etc::SourceParts=-",
		"-o", "Dir::State::Lists=" + filepath.Join(dir, "lists"), "-o", "Dir::Cache=" + filepath.Join(dir, "cache"),
	}
	err := errors.Join(
		os.MkdirAll(filepath.Join(dir, "lists", "partial"), 0o755),
		os.MkdirAll(filepath.Join(dir, "cache", "archives", "partial"), 0o755),
		os.WriteFile(list, []byte(entry), 0o644),
	)
	if err != nil {
		return nil, err
	}
	return apt, execute(ctx, dir, append(apt, "update")...)
}

// install installs the packages that are missing, and dpkg-dev, which unpacks sources.
func install(ctx context.Context, packages []string) error {
	missing := slices.DeleteFunc(append([]string{"dpkg-dev"}, packages...), func(name string) bool {
		status, _ := exec.CommandContext(ctx, "dpkg-query", "-W", "-f", "${db:Status-Status}", name).Output()
		return strings.HasPrefix(string(status), "installed")
	})
	if len(missing) == 0 {
		return nil
	}
	apt := []string{"apt-get", "-o", "DPkg::Lock::Timeout=600"}
	if os.Geteuid() != 0 {
		apt = append([]string{"sudo"}, apt...)
	}
	if err := execute(ctx, "", slices.Concat(apt, []string{"update"})...); err != nil {
		return err
	}
	return execute(ctx, "", slices.Concat(apt, []string{"install", "-y", "--no-install-recommends"}, missing)...)
}

// copyIfChanged keeps an earlier copy, and so its build, while the original's files have the same sizes and times.
func copyIfChanged(ctx context.Context, from, to string) error {
	if strings.HasPrefix(to, from+string(filepath.Separator)) {
		return fmt.Errorf("%s holds the cache; choose another with -cache", from)
	}
	hash := sha256.New()
	err := filepath.WalkDir(from, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		info, err := entry.Info()
		if err == nil {
			fmt.Fprintln(hash, path, info.Size(), info.ModTime().UnixNano())
		}
		return err
	})
	if err != nil {
		return err
	}
	record, fingerprint := to+".fingerprint", fmt.Sprintf("%x", hash.Sum(nil))
	if old, _ := os.ReadFile(record); string(old) == fingerprint && exists(to) {
		return nil
	}
	if err := errors.Join(os.RemoveAll(record), os.RemoveAll(to)); err != nil {
		return err
	}
	if err := execute(ctx, "", "cp", "-a", from, to); err != nil {
		return err
	}
	return os.WriteFile(record, []byte(fingerprint), 0o644)
}
