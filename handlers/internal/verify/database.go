package verify

import (
	"context"
	"encoding/json"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/handlers/internal/build/treefile"
	"forgemcp.example/forgemcp/handlers/internal/compdb"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/hostfs"
)

// database returns the compile commands of the run's own tree, in terms of the user's files.
// It builds first, since the sources may include generated headers.
func (r *run) database(ctx context.Context) (build.Database, error) {
	tree, err := r.takeTree(ctx)
	if err == nil {
		err = tree.buildAll(ctx)
	}
	if err != nil {
		return build.Database{}, err
	}
	database, err := tree.Tree.Database()
	if err != nil {
		return database, err
	}
	if database.Dir == "" || database.LeftOver {
		return database, fault.New(errcode.NotConfigured, "the build wrote no %s", compdb.FileName).
			WithHint("without its flags, clang-tidy's findings would be wrong")
	}
	info := tree.Tree.Info()
	if info.Copy == "" || database.Foreign {
		return database, nil
	}
	var commands []command
	if err := treefile.ReadJSON(filepath.Join(database.Dir, compdb.FileName), &commands); err != nil {
		return database, err
	}
	for i := range commands {
		c := &commands[i]
		if c.Command != "" {
			if c.Arguments, err = shellquote.Split(c.Command); err != nil {
				return database, err
			}
			c.Command = ""
		}
		c.readOriginals(info.Original)
	}
	folder := path.Join(info.StateDir, "originals")
	home, err := r.Builds.StoreReadable(ctx, info, func(dir string) map[string][]byte {
		w := wrappers{tree: info, dir: dir, folder: folder, files: map[string][]byte{}, moved: map[string]string{}}
		for i := range commands {
			w.replaceIn(&commands[i])
		}
		w.files[path.Join(folder, compdb.FileName)], _ = json.Marshal(commands) // They hold only strings.
		return w.files
	})
	database.Dir = filepath.Join(home.Dir, folder)
	return database, err
}

// A command is an entry of the database of a tree that builds in a copy.
type command struct {
	Directory string   `json:"directory"`
	File      string   `json:"file"`
	Arguments []string `json:"arguments"`
	// Command is what CMake writes in place of Arguments.
	Command string `json:"command,omitempty"`
}

// readOriginals changes a command that ran in a copy of the workspace to read the user's
// files. The copy's folders stay on the include path, after those, for the generated headers.
func (c *command) readOriginals(original func(string) string) {
	copied := hostfs.Abs(c.Directory, c.File)
	source := original(copied)
	if !hostfs.IsFile(source) {
		source = copied
	}
	var words []string
	for rest := c.Arguments; len(rest) > 0; rest = rest[1:] {
		word := rest[0]
		if word == c.File {
			word = source
		}
		i := slices.IndexFunc(includeOptions, func(option string) bool { return strings.HasPrefix(word, option) })
		if i < 0 || word == "-include-pch" || word == includeOptions[i] && len(rest) == 1 {
			words = append(words, word)
			continue
		}
		option, value := includeOptions[i], word[len(includeOptions[i]):]
		if value == "" {
			rest, value = rest[1:], rest[1]
		}
		abs := value
		if !filepath.IsAbs(abs) {
			abs = filepath.Join(c.Directory, abs)
		}
		if own := original(abs); own != abs && hostfs.Exists(own) {
			words = append(words, option, own)
			if hostfs.IsFile(own) {
				continue
			}
		}
		words = append(words, option, value)
	}
	// This comes last of all, as -iquote would put the copy's headers before those of any -I.
	c.File, c.Arguments = source, append(words, "-I", filepath.Dir(copied))
}

var includeOptions = []string{"-I", "-iquote", "-isystem", "-idirafter", "-include", "-imacros"}
