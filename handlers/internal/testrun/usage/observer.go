package usage

import (
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/handlers/internal/build/treefile"
	"forgemcp.example/forgemcp/runtime/buildtree"
	"forgemcp.example/forgemcp/runtime/watch"
	"forgemcp.example/forgemcp/runtime/workfs"
)

// An Observer watches which files are opened while tests run.
//
// The system does not say who opens a file. But it reports in order, and a program is open for as
// long as it runs, so a file is put down to every test program that was running at the time.
//
// The results may be asked for only after Close.
type Observer struct {
	opens *watch.Opens
	tree  string
	// outputs are the files that are watched by themselves.
	outputs map[string]bool
	// programs holds the tests' programs, and running those that may be opening files now.
	programs, running map[string]*program
	opened, written   map[string]bool
	// scripts stands for the tests that start no program of the tree. It has what was opened while none ran.
	scripts  *program
	complete bool
	// stamps holds those of the files that were asked about.
	stamps Files
}

type program struct {
	// tests counts those that start it, starts how often it was opened, and open how often it still is.
	tests, starts, open int
	opened              map[string]bool
	files               *Files
}

// Available reports whether the opening of files can be watched in a folder.
func Available(dir string) bool {
	opens := watch.NewOpens(dir)
	if opens != nil {
		opens.Close()
	}
	return opens != nil
}

// Observe watches a tree's outputs for the tests that are about to run. If root is not empty,
// it watches every file in that folder and in the tree too. It returns nil if it cannot.
func Observe(tree build.Info, outputs []string, tests []*build.Test, root string) *Observer {
	var folders []string
	if root != "" {
		if folders = foldersOf(root, tree.Dir); len(folders) > limit.WatchedTestFolders {
			return nil
		}
	}
	o := &Observer{
		opens: watch.NewOpens(tree.Dir), tree: tree.Dir, outputs: map[string]bool{},
		scripts:  &program{opened: map[string]bool{}},
		programs: map[string]*program{}, running: map[string]*program{},
		opened: map[string]bool{}, written: map[string]bool{}, stamps: Files{}, complete: true,
	}
	if o.opens == nil {
		return nil
	}
	realPath, spelled := treefile.RealPaths(), map[string]string{}
	for _, file := range outputs {
		o.outputs[file], o.outputs[realPath(file)], spelled[realPath(file)] = true, true, file
		o.opens.AddFile(file)
	}
	for _, test := range tests {
		if test.Disabled || len(test.Command) == 0 || spelled[realPath(test.Command[0])] == "" {
			continue
		}
		file := spelled[realPath(test.Command[0])]
		if o.programs[file] == nil {
			o.programs[file] = &program{opened: map[string]bool{file: true}}
		}
		o.programs[file].tests++
		o.programs[test.Command[0]] = o.programs[file]
	}
	// With its folder watched too, two starts of a program are never adjacent events, which the system would merge.
	for _, dir := range folders {
		o.opens.AddFolder(dir)
	}
	if !o.opens.Drain(func(watch.Access) {}) {
		o.opens.Close()
		return nil
	}
	return o
}

// foldersOf leaves out other build trees, and the folders in which tools keep their own files.
func foldersOf(root, tree string) (folders []string) {
	tops := []string{root}
	if tree != root && !workfs.Holds(root, tree) {
		tops = append(tops, tree)
	}
	for _, top := range tops {
		_ = filepath.WalkDir(top, func(dir string, entry fs.DirEntry, err error) error {
			if err != nil || !entry.IsDir() {
				return nil
			}
			name, inTree := entry.Name(), workfs.Holds(tree, dir)
			isInternal := slices.Contains([]string{"CMakeFiles", "Testing", ".cmake"}, name) ||
				strings.HasPrefix(name, "meson-") || strings.HasSuffix(name, ".p")
			if name == ".git" || inTree && isInternal || !inTree && dir != tree && dir != top && buildtree.IsOutput(dir) {
				return filepath.SkipDir
			}
			if folders = append(folders, dir); len(folders) > limit.WatchedTestFolders {
				return filepath.SkipAll
			}
			return nil
		})
	}
	return folders
}

// During calls run, and notes what is opened meanwhile. What the server itself reads between two calls is left
// out. onOpen is called, on another goroutine, when one of the outputs is first opened.
func (o *Observer) During(run func(), onOpen func(output string)) {
	o.opens.Drain(func(watch.Access) {})
	clear(o.running)
	stop, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		ticks := time.NewTicker(20 * time.Millisecond)
		defer ticks.Stop()
		for last := false; !last; {
			select {
			case <-ticks.C:
			case <-stop:
				last = true
			}
			o.complete = o.opens.Drain(func(a watch.Access) {
				if a.Direct && a.Kind == watch.Opened && !o.opened[a.Path] {
					onOpen(a.Path)
				}
				o.note(a)
			})
		}
	}()
	defer func() {
		close(stop)
		<-stopped
	}()
	run()
}

// Close is told whether the tests ran one at a time, and reports whether every opening was seen.
func (o *Observer) Close(oneAtATime bool) (complete bool) {
	o.opens.Close()
	if !oneAtATime {
		o.scripts.opened = o.opened
	}
	for file, p := range o.programs {
		// A script that starts a test's program depends on what that opens.
		if p.starts > p.tests && o.scripts.opened[file] {
			maps.Copy(o.scripts.opened, p.opened)
		}
	}
	return o.complete
}

func (o *Observer) note(a watch.Access) {
	p := o.programs[a.Path]
	switch {
	case a.Kind == watch.Written:
		o.written[a.Path] = true
	case a.Kind == watch.Closed:
		if p != nil {
			p.open--
		}
	case !a.Direct && o.outputs[a.Path], a.Folder && o.inTree(a.Path):
		// An output has an event of its own, and the tree's folders change with every build.
	default:
		o.opened[a.Path] = true
		idle := true
		for _, running := range o.running {
			running.opened[a.Path], idle = true, idle && running.open <= 0
		}
		if idle {
			o.scripts.opened[a.Path] = true
		}
		if p != nil {
			// A program that has ended counts until now, since it may have become another by exec.
			maps.DeleteFunc(o.running, func(_ string, other *program) bool { return other.open <= 0 })
			p.starts, p.open, o.running[a.Path] = p.starts+1, p.open+1, p
		}
	}
}

func (o *Observer) inTree(file string) bool { return file == o.tree || workfs.Holds(o.tree, file) }

// Opened reports whether anything opened a file.
func (o *Observer) Opened(file string) bool { return o.opened[file] }

// FilesOf returns what a test may have opened, as it is now. Tests of one program get the same value.
func (o *Observer) FilesOf(test *build.Test) *Files {
	p := o.programs[test.Command[0]]
	if p == nil || p.starts == 0 {
		p = o.scripts
	}
	if p.files != nil {
		return p.files
	}
	files := Files{}
	for file := range p.opened {
		other := o.programs[file]
		stamp, ok := o.stamps[file]
		if !ok {
			if stamp = StampOf(file); !o.outputs[file] {
				stamp.Sum = sumOf(file)
			}
			o.stamps[file] = stamp
		}
		switch {
		case other != nil && other != p && other.starts <= other.tests:
			// The test runner started it each time.
		case o.written[file] && o.inTree(file), o.written[file] && stamp == Stamp{}:
			// It is the run's own product.
		case o.written[file]:
			files[file] = Stamp{} // What the test read of it is gone.
		default:
			files[file] = stamp
		}
	}
	p.files = &files
	return p.files
}
