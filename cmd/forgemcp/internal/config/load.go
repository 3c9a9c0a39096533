package config

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"forgemcp.example/forgemcp/runtime/hostfs"
	"forgemcp.example/forgemcp/runtime/proc"
)

// setting is one flag and its variable. It is a pflag.Value that only notes the
// text; Resolve parses it.
type setting struct {
	flag     string
	variable string // after FORGEMCP_
	key      string // in the settings file
	alias    string // another name of the flag
	negation string // a flag that turns a boolean off
	value    value
	initial  string
	help     string
	// inFileFolder marks a path that, in the settings file, starts at that file's folder.
	inFileFolder bool

	texts  []string // one, unless the setting has several items
	source string   // cli, environment, file or default
}

func (s *setting) String() string { return cmp.Or(strings.Join(s.texts, ","), s.initial) }
func (s *setting) Type() string   { return s.value.kind }
func (s *setting) Set(text string) error {
	s.note(text, "cli")
	return nil
}

func (s *setting) note(text, source string) {
	switch {
	case s.value.split != nil:
		s.texts = append(s.texts, s.value.split(text)...)
	default:
		s.texts = []string{text}
	}
	s.source = source
}

func (s *setting) variableName() string {
	return "FORGEMCP_" + cmp.Or(s.variable, strings.ToUpper(strings.ReplaceAll(s.flag, "-", "_")))
}

// parse sets the field. An error names the setting as the operator wrote it.
func (s *setting) parse() error {
	if len(s.texts) == 0 || s.value.split == nil && s.texts[0] == "" {
		s.texts = nil
		s.note(s.initial, "default")
	}
	for _, text := range s.texts {
		if text == "" && s.source == "default" {
			continue
		}
		if err := s.value.set(text); err != nil {
			names := map[string]string{"environment": s.variableName(), "file": s.fileKey() + " in the settings file"}
			return fmt.Errorf("%s %w", cmp.Or(names[s.source], "--"+s.flag), err)
		}
	}
	return nil
}

// Choices is the annotation that lists a flag's values.
const Choices = "choices"

// New adds every setting to flags. Call Resolve once they are parsed.
func New(flags *pflag.FlagSet, env []string) *Config {
	c := &Config{Env: withoutUnset(env)}
	c.settings = c.declare()
	for _, s := range c.settings {
		flag := flags.VarPF(s, s.flag, "", s.help)
		if s.value.kind == "bool" {
			flag.NoOptDefVal = "true"
		}
		if s.value.choices != nil {
			flag.Usage += ": " + strings.Join(s.value.choices, ", ")
			flag.Annotations = map[string][]string{Choices: s.value.choices}
		}
		if s.alias != "" {
			flags.Var(s, s.alias, "the same as --"+s.flag)
		}
		if s.negation != "" {
			flags.BoolFunc(s.negation, "the opposite of --"+s.flag, func(string) error { return s.Set("false") })
		}
	}
	flags.BoolVar(&c.findsWorkspace, FindFlag, false,
		"take the project or checkout that the working folder, or --workspace, is in; it has no variable")
	return c
}

// Resolve gives each setting its value, and checks it.
func (c *Config) Resolve() error {
	for _, s := range c.settings {
		if text := strings.TrimSpace(c.Getenv(s.variableName())); s.source == "" && text != "" {
			s.note(text, "environment")
		}
	}
	base := "." // of the settings file and the folders of settings and state
	if c.findsWorkspace {
		var err error
		if base, err = c.settleWorkspace(); err != nil {
			return err
		}
	}
	file, others := c.settings[0], c.settings[1:]
	if named := c.Getenv("LOCALFORGE_CONFIG"); file.source == "" && named != "" {
		file.note(named, "environment")
	}
	if err := file.parse(); err != nil {
		return err
	}
	if c.File != "" {
		c.File = c.absolute(c.File, base)
		if err := c.readFile(); err != nil {
			return fmt.Errorf("the settings file %s %w", filepath.Base(c.File), err)
		}
	}
	for _, s := range others {
		if s.source == "file" && s.inFileFolder && s.texts[0] != "" {
			s.texts[0] = c.absolute(s.texts[0], filepath.Dir(c.File))
		}
		if s.value.private && s.value.split == nil && len(s.texts) > 0 && strings.HasPrefix(s.texts[0]+"/", "~/") {
			s.texts[0] = c.absolute(s.texts[0], base)
		}
		if err := s.parse(); err != nil {
			return err
		}
	}
	if info, err := os.Stat(c.Workspace); err != nil || !info.IsDir() {
		return errors.New("the workspace (--workspace, FORGEMCP_WORKSPACE or workspace_root) is not an existing folder")
	}
	if c.Generator != "" && c.Preset != "" {
		return errors.New("--cmake-generator cannot be combined with --configure-preset, which chooses its own generator")
	}
	c.fitWaitToHost()
	c.defaultFolders()
	for _, folder := range []*string{&c.Workspace, &c.ConfigDir, &c.StateDir} {
		if c.findsWorkspace {
			*folder = hostfs.Abs(base, *folder)
		}
		var err error
		if *folder, err = filepath.Abs(*folder); err != nil {
			return err
		}
	}
	for _, names := range [][]string{c.ReadRoots, c.WriteRoots, c.DeniedPaths, c.SkillPaths, c.AllowedRoots} {
		for i, name := range names {
			names[i] = c.absolute(name, c.Workspace)
		}
	}
	return c.checkDebugServer()
}

// setting returns the setting with a flag, or nil.
func (c *Config) setting(flag string) *setting {
	if i := slices.IndexFunc(c.settings, func(s *setting) bool { return s.flag == flag }); i >= 0 {
		return c.settings[i]
	}
	return nil
}

// Getenv returns a variable of the server's environment.
func (c *Config) Getenv(name string) string { return proc.Getenv(c.Env, name) }

// Shown is a setting as print-config and doctor show it. The value is left out
// when it is a path or came from the environment.
type Shown struct {
	Source string `json:"source"`
	Value  string `json:"value,omitempty"`
}

// Describe returns each setting under its flag's name, with _ for -.
func (c *Config) Describe() map[string]Shown {
	shown := map[string]Shown{}
	for _, s := range c.settings {
		entry := Shown{Source: s.source}
		if !s.value.private && s.source != "environment" {
			entry.Value = strings.Join(s.texts, ",")
		}
		shown[strings.ReplaceAll(s.flag, "-", "_")] = entry
	}
	return shown
}

// FolderFlags returns the flags with which another start finds the same folders and settings file from anywhere.
func (c *Config) FolderFlags() (flags []string) {
	for flag, path := range c.folders() {
		flags = append(flags, "--"+flag+"="+path)
	}
	slices.Sort(flags)
	return flags
}

func (c *Config) folders() map[string]string {
	return map[string]string{
		"workspace": c.Workspace, "config": c.File, "config-dir": c.ConfigDir, "state-dir": c.StateDir,
	}
}

// Values returns each setting under its flag, as a text that does not depend on where it was given.
func (c *Config) Values() map[string]string {
	values := c.folders()
	for _, s := range c.settings {
		if s.value.resolved != nil {
			values[s.flag] = s.value.resolved()
		} else if _, isFolder := values[s.flag]; !isFolder {
			values[s.flag] = strings.Join(s.texts, "\x00")
		}
	}
	return values
}
