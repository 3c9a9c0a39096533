package session

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"forgemcp.example/forgemcp/runtime/textpos"
	"forgemcp.example/forgemcp/runtime/watch"
)

const settingsFile = ".clangd"

// settings follows clangd's configuration files, which can change any command.
type settings struct {
	// inWorkspace holds the paths of the project's own.
	inWorkspace []string
	// user is the text of the user's own file, and all that of every file.
	user, all string
	// added holds the flags that any of them adds, to whichever files.
	added []string
}

// update reads the files again, and reports whether they changed.
func (s *settings) update(root string, env []string, tree *watch.Tree, first bool, changed []string) bool {
	isSettings := func(path string) bool { return filepath.Base(path) == settingsFile }
	if first || slices.ContainsFunc(changed, isSettings) {
		s.inWorkspace = slices.DeleteFunc(tree.Files(), func(path string) bool { return !isSettings(path) })
		s.inWorkspace = slices.Sorted(slices.Values(s.inWorkspace))
	}
	paths := slices.Clone(s.inWorkspace)
	for dir := root; dir != filepath.Dir(dir); {
		dir = filepath.Dir(dir)
		paths = append(paths, filepath.Join(dir, settingsFile))
	}
	before := s.all
	s.user = readText(userSettings(env))
	s.all = s.user
	texts := []string{s.user}
	for _, path := range paths {
		if text := readText(path); text != "" {
			s.all += filepath.Base(filepath.Dir(path)) + "\n" + text
			texts = append(texts, text)
		}
	}
	if s.all != before {
		s.added = nil
		for _, text := range texts {
			s.added = append(s.added, addedFlags(text)...)
		}
	}
	return s.all != before
}

// addedFlags returns CompileFlags.Add of each document of a configuration file. That is one word or a list.
func addedFlags(text string) (flags []string) {
	for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
		var fragment struct {
			CompileFlags struct {
				Add yaml.Node `yaml:"Add"`
			} `yaml:"CompileFlags"`
		}
		if err := decoder.Decode(&fragment); err != nil {
			return flags
		}
		add := &fragment.CompileFlags.Add
		for _, word := range append(add.Content, add) {
			if word.Kind == yaml.ScalarNode {
				flags = append(flags, word.Value)
			}
		}
	}
}

// userSettings returns the path of the user's file where clangd follows the XDG
// convention. There it is given a folder of ours instead, and so a copy of the text.
func userSettings(env []string) string {
	var home, config string
	for _, entry := range env {
		if value, ok := strings.CutPrefix(entry, "HOME="); ok {
			home = filepath.Join(value, ".config")
		} else if value, ok := strings.CutPrefix(entry, "XDG_CONFIG_HOME="); ok {
			config = value
		}
	}
	if config+home == "" {
		return ""
	}
	return filepath.Join(cmp.Or(config, home), "clangd", "config.yaml")
}

func readText(path string) string {
	raw, err := readRegular(path)
	if err != nil {
		return ""
	}
	doc, err := textpos.Decode(raw)
	if err != nil {
		return ""
	}
	return doc.Text
}
