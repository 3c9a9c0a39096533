package cmake

import (
	"context"
	"encoding/json"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/handlers/internal/build/treefile"
	"forgemcp.example/forgemcp/handlers/internal/freshness"
	"forgemcp.example/forgemcp/runtime/buildtree"
	"forgemcp.example/forgemcp/runtime/hostfs"
	"forgemcp.example/forgemcp/runtime/lazy"
	"forgemcp.example/forgemcp/runtime/workfs"
)

// CMake does not run again when a file changes that the project copied or read with file(). So the
// scripts that have such commands are traced, and the server keeps its own list of those files.
const (
	dataRecordFile = stateDir + "/data-files.json"
	traceFile      = stateDir + "/trace.json"
)

var readsData = lazy.Regexp(`\b(?i:file)\s*\(\s*(COPY|INSTALL|READ|STRINGS|MD5|SHA\d|SIZE)|` +
	`\b(?i:execute_process)\s*\([^)]*-E\s+copy`)

// A dataRecord describes the data that one configure used.
type dataRecord struct {
	// Reply names the File API reply of that configure.
	Reply string
	// Copies holds each file or folder that was used, with the paths to which it was copied.
	Copies map[string][]string
	// Files holds those files, and the ones in those folders, as they were.
	Files map[string]freshness.Identity
}

func (t *Tree) loadDataRecord() (r dataRecord) {
	if treefile.ReadJSON(filepath.Join(t.dir, dataRecordFile), &r) != nil {
		return dataRecord{}
	}
	return r
}

func mayReadData(script string) bool {
	if filepath.Base(script) != "CMakeLists.txt" && filepath.Ext(script) != ".cmake" {
		return false
	}
	text, _ := treefile.Read(script)
	return readsData.Get().Match(text)
}

// dataChanged reports whether CMake has to run again for the sake of the data that a configured tree copied or read.
func (t *Tree) dataChanged() bool {
	r := t.loadDataRecord()
	if r.Reply != t.reply.Name { // The last configure was not traced.
		inputs, _ := t.reply.Inputs()
		return slices.ContainsFunc(inputs, func(file string) bool { return t.isProjectFile(file) && mayReadData(file) })
	}
	return !maps.Equal(r.Files, t.identifyData(r.Copies))
}

// isProjectFile is false for the tree's own files, and for those of the system.
func (t *Tree) isProjectFile(file string) bool {
	_, inWorkspace := t.system.FS.Rel(file)
	isGenerated := !workfs.Holds(t.dir, t.source) && workfs.Holds(t.dir, file)
	return inWorkspace && !isGenerated
}

func (t *Tree) identifyData(copies map[string][]string) map[string]freshness.Identity {
	files := map[string]freshness.Identity{}
	for top := range copies {
		if id := freshness.Identify(top); !id.Folder {
			files[top] = id
			continue
		}
		// With the separator, a link to a folder is followed.
		_ = filepath.WalkDir(top+string(filepath.Separator), func(file string, entry fs.DirEntry, err error) error {
			switch {
			case err != nil:
			case !entry.IsDir():
				files[file] = freshness.Identify(file)
			case entry.Name() == ".git" || buildtree.IsOutput(file):
				return filepath.SkipDir
			}
			return nil
		})
	}
	return files
}

// traceData readies a tree for a configure, and returns the arguments that trace the project's use of data.
func (t *Tree) traceData(ctx context.Context) (args []string) {
	t.removeOldCopies()
	var scripts []string
	_ = t.system.FS.Walk(ctx, ".", workfs.WalkOptions{}, func(e workfs.Entry) error {
		if name := e.Name(); name == "CMakeLists.txt" || filepath.Ext(name) == ".cmake" {
			scripts = append(scripts, t.system.FS.Abs(e.Path))
		}
		return nil
	})
	// CMake takes a name to stand for every script whose path ends with it, which keeps the command short.
	for _, script := range scripts {
		arg := "--trace-source=" + filepath.Base(script)
		if !slices.Contains(args, arg) && t.isProjectFile(script) && mayReadData(script) {
			args = append(args, arg)
		}
	}
	if treefile.Store(t.dir, traceFile, nil) != nil || len(args) == 0 {
		return nil
	}
	return append(args, "--trace-expand", "--trace-format=json-v1", "--trace-redirect="+filepath.Join(t.dir, traceFile))
}

// removeOldCopies deletes the tree's copies of the files that have changed. CMake would keep
// one whose original is gone, or has a time within a second of its own.
func (t *Tree) removeOldCopies() {
	tree, err := os.OpenRoot(t.dir)
	if err != nil {
		return
	}
	defer tree.Close()
	r := t.loadDataRecord()
	for file, id := range r.Files {
		if freshness.Identify(file) == id {
			continue
		}
		for top := file; top != filepath.Dir(top); top = filepath.Dir(top) {
			for _, copied := range r.Copies[top] {
				copied += strings.TrimPrefix(file, top)
				if name, err := filepath.Rel(t.dir, copied); err == nil && !workfs.Holds(t.dir, t.source) {
					_ = tree.Remove(name)
				}
			}
		}
	}
}

// recordData notes what the trace of a successful configure shows.
func (t *Tree) recordData() error {
	r := dataRecord{Reply: t.reply.Name, Copies: map[string][]string{}}
	inputs, _ := t.reply.Inputs()
	var folders []string
	for _, input := range inputs {
		if filepath.Base(input) == "CMakeLists.txt" {
			folders = append(folders, filepath.Dir(input))
		}
	}
	trace := filepath.Join(t.dir, traceFile)
	defer os.Remove(trace)
	eachLine(trace, func(line string) {
		var call struct {
			Cmd, File string
			Args      []string
		}
		lower := strings.ToLower(line)
		isWanted := strings.Contains(lower, `"cmd":"file"`) || strings.Contains(lower, `"cmd":"execute_process"`)
		if !isWanted || json.Unmarshal([]byte(line), &call) != nil || !t.isProjectFile(filepath.Clean(call.File)) {
			return
		}
		names, destination := dataArguments(call.Cmd, strings.Split(strings.Join(call.Args, ";"), ";"))
		for _, name := range slices.DeleteFunc(names, func(name string) bool { return name == "" }) {
			t.addData(r.Copies, name, destination, filepath.Dir(call.File), folders)
		}
	})
	r.Files = t.identifyData(r.Copies)
	return treefile.StoreJSON(t.dir, dataRecordFile, r)
}

// addData notes one use of a file. The trace does not say in which of the project's folders a function
// was called, so a relative name that is not beside the script is looked for in them all.
func (t *Tree) addData(copies map[string][]string, name, destination, scriptDir string, folders []string) {
	if hostfs.Exists(hostfs.Abs(scriptDir, name)) {
		folders = []string{scriptDir}
	}
	for _, dir := range folders {
		file := filepath.Clean(hostfs.Abs(dir, name))
		if freshness.Identify(file) == (freshness.Identity{}) || !t.isProjectFile(file) {
			continue
		}
		copies[file] = slices.Clip(copies[file])
		if below, err := filepath.Rel(t.source, dir); err == nil && destination != "" {
			copied := filepath.Clean(hostfs.Abs(filepath.Join(t.dir, below), destination))
			if !strings.HasSuffix(name, "/") { // That stands for what the folder holds.
				copied = filepath.Join(copied, filepath.Base(file))
			}
			copies[file] = append(copies[file], copied)
		}
	}
}

// dataArguments returns the files that a call of file() or execute_process() reads,
// and the folder to which file(COPY) copies them.
func dataArguments(command string, args []string) (names []string, destination string) {
	if !strings.EqualFold(command, "file") {
		i := slices.Index(args, "-E")
		if i < 0 || i+3 >= len(args) || !strings.HasPrefix(args[i+1], "copy") {
			return nil, ""
		}
		names = args[i+2:]
		if end := slices.IndexFunc(names, processKeyword.Get().MatchString); end >= 0 {
			names = names[:end]
		}
		return names[:max(len(names)-1, 0)], ""
	}
	switch i := slices.Index(args, "DESTINATION"); {
	case len(args) < 3 || !readsData.Get().MatchString("file("+args[0]):
		return nil, ""
	case args[0] != "COPY" && args[0] != "INSTALL":
		return args[1:2], ""
	case i > 0 && i+1 < len(args):
		return args[1:i], args[i+1]
	}
	return nil, ""
}

var processKeyword = lazy.Regexp(`^(COMMAND|TIMEOUT|ENCODING|[A-Z]+_[A-Z_]+)$`)
