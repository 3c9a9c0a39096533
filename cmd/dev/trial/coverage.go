package trial

import (
	"bytes"
	"context"
	"debug/elf"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// lineSets says, for each file and each line with code, whether it ran. Paths start at the top of the sources.
type lineSets map[string]map[int]bool

func (s lineSets) add(source, file string, line int, ran bool) {
	// The server leaves out what a build generates, and configure writes config.h among the sources.
	rel, err := filepath.Rel(source, file)
	if err == nil && filepath.IsLocal(rel) && !strings.HasPrefix(rel, treeName) && filepath.Base(rel) != "config.h" {
		if s[rel] == nil {
			s[rel] = map[int]bool{}
		}
		s[rel][line] = s[rel][line] || ran
	}
}

// checkCoverage holds project__coverage to gcov and llvm-cov, run by hand in copies that no server sees.
func (r *run) checkCoverage(ctx context.Context) error {
	original := r.path(filepath.Join(plantedName, "original"))
	err := errors.Join(os.MkdirAll(filepath.Dir(original), 0o755), r.project.fetch(ctx, r.cache, original))
	if err != nil {
		return err
	}
	clangs, _ := filepath.Glob("/usr/lib/llvm-*/bin/clang")
	if len(clangs) == 0 {
		return errors.New("no Clang is installed")
	}
	llvm, profiles := filepath.Dir(slices.Max(clangs)), r.path(filepath.Join(plantedName, "profiles"))
	if err := os.RemoveAll(profiles); err != nil {
		return err
	}
	var failures []error
	for _, c := range []struct {
		tool, cc, cxx, flags string
		read                 func(source string) (lineSets, error)
	}{
		{"gcov", "gcc", "g++", "--coverage", func(source string) (lineSets, error) { return readGcov(ctx, source) }},
		{"llvm-cov", llvm + "/clang", llvm + "/clang++",
			"-w -fcoverage-mapping -fprofile-instr-generate=" + profiles + "/%p-%m.profraw",
			func(source string) (lineSets, error) { return readLLVMCov(ctx, llvm, profiles, source) }},
	} {
		r := &run{options: r.options, project: r.project, dir: r.dir, compilers: []string{"CC=" + c.cc, "CXX=" + c.cxx}}
		twin, err := r.newTwin(ctx, original, "by-hand", c.flags)
		if err != nil {
			return err
		}
		theirs, err := c.read(twin.source)
		if err != nil {
			return err
		}
		r.dir = r.path(filepath.Join(plantedName, "server"))
		ours, err := r.measureCoverage(ctx, original)
		if err != nil {
			return err
		}
		failures = append(failures, r.compareCoverage(c.tool, ours, theirs))
	}
	return errors.Join(failures...)
}

// measureCoverage has a server measure a new copy. It holds the answer's counts to its lcov file, and returns that.
func (r *run) measureCoverage(ctx context.Context, original string) (lineSets, error) {
	if err := errors.Join(os.RemoveAll(r.dir), os.MkdirAll(r.dir, 0o755),
		execute(ctx, "", "cp", "-a", original, r.workspace()), r.start(ctx, "state")); err != nil {
		return nil, err
	}
	defer r.client.close()
	if r.system().configure == nil {
		args := r.treeArguments().with(arguments{"options": r.buildOptions(), "list_options": true})
		if _, err := r.client.job(ctx, "project__build", args); err != nil {
			return nil, err
		}
	}
	a, err := r.client.job(ctx, "project__coverage", arguments{})
	if err == nil {
		a, err = r.client.job(ctx, "project__coverage", arguments{"job_id": a.JobID, "max_bytes": maxBytes})
	}
	if err != nil {
		return nil, err
	}
	var answer struct {
		Lcov  string
		Files []struct {
			Path           string
			Lines, Covered int
		}
	}
	if err := json.Unmarshal([]byte(a.text), &answer); err != nil {
		return nil, err
	}
	text, err := os.ReadFile(filepath.Join(r.workspace(), answer.Lcov))
	ours := readLcov(string(text), r.workspace())
	for _, f := range answer.Files {
		if lines := ours[f.Path]; len(lines) != f.Lines || countRan(lines) != f.Covered {
			err = errors.Join(err, fmt.Errorf("the answer and the lcov file differ on %s", f.Path))
		}
	}
	return ours, err
}

func countRan(lines map[int]bool) (ran int) {
	for _, did := range lines {
		if did {
			ran++
		}
	}
	return ran
}

func (r *run) compareCoverage(tool string, ours, theirs lineSets) error {
	var different []string
	lines, ran := 0, 0
	for _, file := range slices.Sorted(maps.Keys(theirs)) {
		own, other := ours[file], theirs[file]
		if lines, ran = lines+len(other), ran+countRan(other); !maps.Equal(own, other) {
			different = append(different,
				fmt.Sprintf("%s: %d of %d, against %d of %d", file, countRan(own), len(own), countRan(other), len(other)))
		}
	}
	r.report(fmt.Sprintf("%s: %d files, %d lines, %d covered; %d files differ",
		tool, len(theirs), lines, ran, len(different)), different...)
	if len(different) > 0 || ran == 0 {
		return fmt.Errorf("project__coverage does not agree with %s", tool)
	}
	return nil
}

func readLcov(text, source string) lineSets {
	sets, file := lineSets{}, ""
	for row := range strings.Lines(text) {
		var line int
		var count uint64
		if name, ok := strings.CutPrefix(row, "SF:"); ok {
			file = strings.TrimSpace(name)
		} else if n, _ := fmt.Sscanf(row, "DA:%d,%d", &line, &count); n == 2 {
			sets.add(source, file, line, count > 0)
		}
	}
	return sets
}

// findFiles returns the files below a folder for which keep holds, but for a build system's own trials.
func findFiles(dir string, keep func(path string) bool) (found []string, err error) {
	err = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		isTrial := strings.Contains(path, "CompilerId") || strings.Contains(path, "meson-private") ||
			strings.Contains(path, "conftest")
		if err == nil && entry.Type().IsRegular() && !isTrial && keep(path) {
			found = append(found, path)
		}
		return err
	})
	return found, err
}

func readGcov(ctx context.Context, source string) (lineSets, error) {
	notes, err := findFiles(source, func(path string) bool { return filepath.Ext(path) == ".gcno" })
	if err != nil {
		return nil, err
	}
	output, err := exec.CommandContext(ctx, "gcov", append([]string{"--json-format", "--stdout"}, notes...)...).Output()
	sets := lineSets{}
	for decoder := json.NewDecoder(bytes.NewReader(output)); err == nil && decoder.More(); {
		var object struct {
			Dir   string `json:"current_working_directory"`
			Files []struct {
				File  string
				Lines []struct {
					Number int `json:"line_number"`
					Count  int64
				}
			}
		}
		err = decoder.Decode(&object)
		for _, f := range object.Files {
			if !filepath.IsAbs(f.File) {
				f.File = filepath.Join(object.Dir, f.File)
			}
			for _, line := range f.Lines {
				sets.add(source, f.File, line.Number, line.Count > 0)
			}
		}
	}
	return sets, err
}

// readLLVMCov leaves out the files with a main function, since one profile of all programs mixes those up.
func readLLVMCov(ctx context.Context, llvm, profiles, source string) (lineSets, error) {
	programs, err := findFiles(source, func(path string) bool {
		file, err := elf.Open(path)
		if err != nil {
			return false
		}
		defer file.Close()
		return file.Type != elf.ET_REL && file.Section("__llvm_covmap") != nil
	})
	if err != nil || len(programs) == 0 {
		return nil, errors.Join(err, errors.New("no program was instrumented"))
	}
	merged := profiles + ".profdata"
	if err := execute(ctx, "", llvm+"/llvm-profdata", "merge", profiles, "-o", merged); err != nil {
		return nil, err
	}
	args := []string{"export", "-format=lcov", "-instr-profile=" + merged, programs[0]}
	for _, program := range programs[1:] {
		args = append(args, "-object="+program)
	}
	output, err := exec.CommandContext(ctx, llvm+"/llvm-cov", args...).Output()
	sets := readLcov(string(output), source)
	maps.DeleteFunc(sets, func(file string, _ map[int]bool) bool {
		text, _ := os.ReadFile(filepath.Join(source, file))
		return bytes.Contains(text, []byte("main(")) || bytes.Contains(text, []byte("main ("))
	})
	return sets, err
}
