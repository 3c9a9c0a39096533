package cmake

import (
	"context"
	"io/fs"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/handlers/internal/build/mirror"
	"forgemcp.example/forgemcp/handlers/internal/build/treefile"
	"forgemcp.example/forgemcp/runtime/buildtree"
	"forgemcp.example/forgemcp/runtime/lazy"
	"forgemcp.example/forgemcp/runtime/workfs"
)

// A variant whose tree stays in the workspace, as that of sanitizer__run does, shares the user's sources
// unless the build is seen to write among them. One from [build.Workspace.Isolate] needs none of this.

var (
	comment = lazy.Regexp(`(?m)^\s*#.*`)
	// writesSource matches a command whose output is below one of CMake's variables for a source folder.
	writesSource = lazy.Regexp(`(?i)(?:` + strings.Join([]string{
		`\bconfigure_(?:package_config_)?file\s*\(\s*(?:"[^"]*"|\S+)`,
		`\bfile\s*\(\s*(?:WRITE|APPEND|TOUCH|RENAME|REMOVE|REMOVE_RECURSE|MAKE_DIRECTORY)`,
		`\bfile\s*\(\s*(?:COPY_FILE|CREATE_LINK|DOWNLOAD)\s+\S+`,
		`-E\s+(?:copy\w*|create_symlink)\s+\S+`,
		`\b(?:OUTPUT|OUTPUT_FILE|BYPRODUCTS|DESTINATION|EXPORT_FILE_NAME|\w+_OUTPUT_(?:DIRECTORY\w*|PATH))`,
	}, "|") + `)\s+"?\$\{\w+_(?:SOURCE|LIST)_DIR\}`)
	// upwards matches the start of a path that leads above a source folder.
	upwards = lazy.Regexp(`(?:_(?:SOURCE|LIST)_DIR\}/|[\s("])((?:\.\./)*\.\.)[/\s)"]`)
)

// needsCopy reports whether the project is seen to write among its sources, and would build in a copy of the workspace.
func (t *Tree) needsCopy() bool {
	files := t.system.FS
	if _, inside := files.Rel(t.source); !inside || files.Restricted() || runtime.GOOS == "windows" {
		return false
	}
	writes, leaves := false, false
	// What cannot be read shows nothing.
	_ = files.Walk(context.Background(), ".", workfs.WalkOptions{}, func(e workfs.Entry) error {
		if e.IsDir() || e.Name() != "CMakeLists.txt" && path.Ext(e.Name()) != ".cmake" {
			return nil
		}
		data, _ := treefile.Read(files.Abs(e.Path))
		if text := string(data); strings.Contains(text, "_DIR}") || strings.Contains(text, "..") {
			text = comment.Get().ReplaceAllString(text, "")
			writes = writes || writesSource.Get().MatchString(text)
			leaves = leaves || e.Name() == "CMakeLists.txt" &&
				slices.ContainsFunc(upwards.Get().FindAllStringSubmatch(text, -1), func(m []string) bool {
					return !filepath.IsLocal(path.Join(path.Dir(e.Path), m[1]))
				})
		}
		return nil
	})
	return writes && !leaves
}

// useCopy has a new twin build from a copy of the workspace in its own folder.
func (t *Tree) useCopy() {
	v := t.variant
	v.copy = filepath.Join(t.dir, buildtree.CopyDir)
	v.CompileFlags = append(slices.Clone(v.CompileFlags), mirror.Flag(t.system.FS, t.dir))
	t.source = filepath.Join(v.copy, t.relSource)
}

// copyTop returns the folder of a variant's copy of the workspace, or "".
func (t *Tree) copyTop() string {
	if t.variant == nil {
		return ""
	}
	return t.variant.copy
}

func (t *Tree) updateCopy(ctx context.Context) error {
	return mirror.Update(ctx, t.system.FS, t.dir, func(file string, entry fs.DirEntry) bool {
		return buildtree.IsBookkeeping(entry.Name()) || mirror.IsUntrackedBinary(t.system.FS, file, entry)
	})
}
