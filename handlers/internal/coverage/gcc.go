package coverage

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"io/fs"
	"runtime"
	"slices"
	"strings"

	"github.com/sourcegraph/conc/pool"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/handlers/internal/build/treefile"
	"forgemcp.example/forgemcp/runtime/fault"
)

// gcc measures with gcov. The compiler writes a .gcno file of notes beside each object,
// and a program adds its counts to a .gcda file there when it exits.
type gcc struct{}

func (gcc) flags(build.Info) (compile, link []string) {
	return []string{"-fprofile-arcs", "-ftest-coverage"}, []string{"--coverage"}
}

func (gcc) serves(c build.Compiler) bool { return c.Family == "GNU" }

func (gcc) env(ctx context.Context, lease *build.Lease, scratch string) []string {
	return append(preloadForCrashes(ctx, lease, scratch), "GCOV_PREFIX=", "GCOV_PREFIX_STRIP=0")
}

func (gcc) keptCounts(verdict build.Verdict, tests int, scratch string) bool {
	return verdict == build.Crashed && crashesSaved(scratch) >= tests
}

func (gcc) isCounts(name string) bool { return strings.HasSuffix(name, ".gcda") }

func (gcc) read(ctx context.Context, lease *build.Lease, s *scope) (found findings, err error) {
	tree := lease.Tree.Info()
	var notes []string
	walkFiles(tree, func(path string, entry fs.DirEntry) {
		if strings.HasSuffix(path, ".gcno") {
			notes = append(notes, path)
		}
		found.counted = found.counted || gcc{}.isCounts(path)
	})
	if found.instrumented = len(notes) > 0; !found.instrumented {
		return found, nil
	}
	gcov, err := findTool(ctx, lease, compilerOf(lease.Tree), "gcov", "gcc")
	if err != nil {
		return found, err
	}
	// Searching the notes for a few names costs far less than gcov does.
	const fewNames, mostPerRun = 32, 32
	if names := s.baseNames(func(*File) bool { return true }); len(names) <= fewNames {
		notes = slices.DeleteFunc(notes, func(file string) bool {
			data, err := treefile.Read(file)
			holds := func(name string) bool { return bytes.Contains(data, []byte(name+"\x00")) }
			return err == nil && !slices.ContainsFunc(names, holds)
		})
	}
	workers := pool.New().WithMaxGoroutines(runtime.NumCPU()).WithErrors().WithFirstError()
	for some := range slices.Chunk(notes, min(len(notes)/runtime.NumCPU()+1, mostPerRun)) {
		workers.Go(func() error {
			var out bytes.Buffer
			if err := run(ctx, lease, &out, gcov, append([]string{"--json-format", "--stdout"}, some...)...); err != nil {
				return err
			}
			return parseGcov(&out, func(data, dir string, f *File) { addNotes(s, tree, data, dir, f) })
		})
	}
	return found, workers.Wait()
}

// addNotes takes one object's counts of a file. An object that no test ran need not have been built again.
func addNotes(s *scope, tree build.Info, notes, dir string, f *File) {
	file, stem := s.find(tree, dir, f.Path), strings.TrimSuffix(strings.TrimSuffix(notes, ".gcno"), ".gcda")
	if file != "" && (treefile.Exists(stem+".gcda") || !changedAfter(file, treefile.ModTime(stem+".gcno"))) {
		s.add(file, f)
	}
}

// parseGcov visits each file of each object in gcov's JSON, with the object's notes and its compiler's folder.
func parseGcov(r io.Reader, visit func(notes, dir string, f *File)) error {
	for decoder := json.NewDecoder(r); decoder.More(); {
		var object struct {
			Notes string `json:"data_file"`
			Dir   string `json:"current_working_directory"`
			Files []struct {
				File  string
				Lines []struct {
					Number int `json:"line_number"`
					Count  float64
				}
				Functions []struct {
					Name  string
					Line  int     `json:"start_line"`
					Count float64 `json:"execution_count"`
				}
			}
		}
		if err := decoder.Decode(&object); err != nil {
			return fault.New(errcode.ToolFailed, "gcov's answer cannot be read: %v", err).WithHint("it takes GCC 9 or later")
		}
		for _, file := range object.Files {
			f := newFile(file.File)
			for _, line := range file.Lines {
				if line.Number > 0 {
					f.Lines[line.Number] += uint64(max(line.Count, 0))
				}
			}
			for _, fn := range file.Functions {
				f.addFunction(fn.Line, fn.Name, uint64(max(fn.Count, 0)))
			}
			visit(object.Notes, object.Dir, f)
		}
	}
	return nil
}
