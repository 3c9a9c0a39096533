package coverage

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/sourcegraph/conc/pool"

	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/handlers/internal/build/treefile"
	"forgemcp.example/forgemcp/handlers/internal/cxxfile"
)

// clang measures with llvm-cov. Each program and library holds a map of its code, and keeps its counters in a
// .profraw file. That file is mapped into memory, so the counts outlast a crash or a kill.
type clang struct{}

func profileDir(tree build.Info) string { return filepath.Join(tree.Dir, "forgemcp-profiles") }

// flags compile the profiles' place in, so that a program which the build runs leaves none among the sources.
func (clang) flags(tree build.Info) (compile, link []string) {
	pattern := filepath.ToSlash(profileDir(tree)) + "/%m%c.profraw"
	compile = []string{"-fprofile-instr-generate=" + pattern, "-fcoverage-mapping"}
	link = []string{"-fprofile-instr-generate"}
	if runtime.GOOS != "darwin" {
		compile = append(compile, "-mllvm", "-runtime-counter-relocation")
	}
	if runtime.GOOS == "linux" {
		link = append(link, "-Wl,--build-id")
	}
	return compile, link
}

func (clang) serves(c build.Compiler) bool { return c.Family == "Clang" || c.Family == "AppleClang" }

// env gives each program one profile, however often it runs. Programs of the same shape would
// share theirs, so where there are or may yet be such, each process gets one.
func (clang) env(_ context.Context, lease *build.Lease, _ string) []string {
	tree, pattern := lease.Tree.Info(), "%m%c.profraw"
	shapes := map[shape]string{}
	for _, p := range findPrograms(lease) {
		if id, seen := shapes[p.shape]; seen && id != string(p.id) {
			pattern = "%p-%m%c.profraw"
		}
		shapes[p.shape] = string(p.id)
	}
	if tree.DescribedByBuild {
		pattern = "%p-%m%c.profraw"
	}
	return []string{"LLVM_PROFILE_FILE=" + filepath.Join(profileDir(tree), pattern)}
}

func (clang) keptCounts(build.Verdict, int, string) bool { return true }

func (clang) isCounts(name string) bool { return strings.HasSuffix(name, ".profraw") }

// A reading is one run of llvm-cov.
//
// A profile knows a function only by its name, so one program's main would pass for another's. Programs are
// therefore read together only if they hold the same files of the scope, and then with only their own profiles.
type reading struct {
	programs, profiles []string
	// files maps the names that the programs have for the scope's files to those files.
	files map[string]string
}

func (clang) read(ctx context.Context, lease *build.Lease, s *scope) (found findings, err error) {
	tree, programs := lease.Tree.Info(), findPrograms(lease)
	profiles := profileHeaders(tree)
	found = findings{instrumented: len(programs) > 0, counted: len(profiles) > 0}
	for _, p := range programs {
		if p.mute {
			found.mute = append(found.mute, filepath.Base(p.path))
		}
	}
	r := &llvmReader{lease: lease, scope: s}
	compiler := compilerOf(lease.Tree)
	if r.cov, err = findTool(ctx, lease, compiler, "llvm-cov", "llvm"); err != nil {
		return found, err
	}
	if r.profdata, err = findTool(ctx, lease, compiler, "llvm-profdata", "llvm"); err != nil {
		return found, err
	}
	if err := r.readAll(ctx, programs, profiles); err != nil {
		return found, err
	}
	// A source that nothing links may still have been compiled.
	sources := s.baseNames(func(f *File) bool { return !f.Compiled() && cxxfile.IsSource(f.Path) })
	if len(sources) == 0 {
		return found, nil
	}
	var objects []*program
	walkFiles(tree, func(path string, entry fs.DirEntry) {
		isOwn := func(source string) bool {
			return strings.Contains(entry.Name(), strings.TrimSuffix(source, filepath.Ext(source))+".")
		}
		if filepath.Ext(path) == ".o" && slices.ContainsFunc(sources, isOwn) {
			if p := readProgram(path); p != nil {
				objects = append(objects, p)
			}
		}
	})
	found.instrumented, r.onlyMissing = found.instrumented || len(objects) > 0, true
	return found, r.readAll(ctx, objects, nil)
}

// An llvmReader runs LLVM's tools for one call.
type llvmReader struct {
	lease         *build.Lease
	scope         *scope
	cov, profdata string
	// onlyMissing leaves out the files that have counts already.
	onlyMissing bool
}

func (r *llvmReader) readAll(ctx context.Context, programs []*program, profiles map[string][]byte) error {
	workers := pool.New().WithMaxGoroutines(runtime.NumCPU()).WithErrors().WithFirstError()
	for _, one := range r.plan(programs, profiles) {
		workers.Go(func() error { return r.read(ctx, one) })
	}
	return workers.Wait()
}

func (r *llvmReader) plan(programs []*program, profiles map[string][]byte) map[string]*reading {
	tree, readings := r.lease.Tree.Info(), map[string]*reading{}
	for _, p := range programs {
		var own []string
		for profile, header := range profiles {
			if bytes.Contains(header, p.id) {
				own = append(own, profile)
			}
		}
		names := p.files
		if names == nil {
			names = slices.Collect(maps.Keys(r.scope.files))
		}
		files, built := map[string]string{}, treefile.ModTime(p.path)
		for _, name := range names {
			file := r.scope.find(tree, tree.Dir, name)
			// A program that no test ran need not have been built again.
			if file != "" && (len(own) > 0 || !changedAfter(file, built)) &&
				!(r.onlyMissing && r.scope.files[file].Compiled()) {
				files[name] = file
			}
		}
		if len(files) == 0 {
			continue
		}
		key := strings.Join(slices.Compact(slices.Sorted(maps.Values(files))), "\n")
		one := cmp.Or(readings[key], &reading{files: map[string]string{}})
		one.programs, one.profiles, readings[key] = append(one.programs, p.path), append(one.profiles, own...), one
		maps.Copy(one.files, files)
	}
	return readings
}

func (r *llvmReader) read(ctx context.Context, one *reading) error {
	dir, err := os.MkdirTemp("", "forgemcp-coverage-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	// An empty file is a profile without counts, and keeps the list from being empty.
	empty, list, merged := filepath.Join(dir, "empty"), filepath.Join(dir, "list"), filepath.Join(dir, "merged")
	inputs := "1," + strings.Join(append(slices.Compact(slices.Sorted(slices.Values(one.profiles))), empty), "\n1,")
	if err := cmp.Or(os.WriteFile(empty, nil, 0o600), os.WriteFile(list, []byte(inputs), 0o600)); err != nil {
		return err
	}
	if err := run(ctx, r.lease, io.Discard, r.profdata, "merge", "-sparse", "-f", list, "-o", merged); err != nil {
		return err
	}
	args := []string{"export", "-format=lcov", "-instr-profile=" + merged, one.programs[0]}
	for _, program := range one.programs[1:] {
		args = append(args, "-object="+program)
	}
	// Naming the files saves the work on all others, but takes names that llvm-cov will not change.
	const mostNames = 100
	names := slices.Collect(maps.Keys(one.files))
	if len(names) <= mostNames && !slices.ContainsFunc(names, func(name string) bool { return !filepath.IsAbs(name) }) {
		args = append(args, names...)
	}
	var out strings.Builder
	if err := run(ctx, r.lease, &out, r.cov, args...); err != nil {
		return err
	}
	for _, f := range parseLcov(out.String()) {
		if file := one.files[filepath.Clean(f.Path)]; file != "" {
			r.scope.add(file, f)
		}
	}
	return nil
}

// profileHeaders returns the start of each profile, which holds the build ID of the program that wrote it.
func profileHeaders(tree build.Info) map[string][]byte {
	headers := map[string][]byte{}
	entries, _ := os.ReadDir(profileDir(tree)) // It is not there until a program has run.
	for _, entry := range entries {
		path := filepath.Join(profileDir(tree), entry.Name())
		if !entry.Type().IsRegular() {
			continue
		}
		if file, err := os.Open(path); err == nil {
			headers[path], _ = io.ReadAll(io.LimitReader(file, 512))
			file.Close()
		}
	}
	return headers
}
