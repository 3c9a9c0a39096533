package subagents

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/handlers/internal/frontmatter"
	"forgemcp.example/forgemcp/handlers/subagents/agentcli"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/lazy"
	"forgemcp.example/forgemcp/runtime/textpos"
	"forgemcp.example/forgemcp/runtime/trust"
)

var (
	validName  = lazy.Regexp(`^[A-Za-z0-9][\w.-]{0,63}$`)
	unknownKey = lazy.Regexp(`field (.*) not found in type \S+`)
	notAList   = lazy.Regexp(`cannot unmarshal .* into \[\]string`)
)

// A profile is a Markdown file that says which agent to run, and how. It is the
// only source of a command or a flag. The exported fields are its front matter.
type profile struct {
	Name           string   `yaml:"name"`
	Description    string   `yaml:"description"`
	Provider       string   `yaml:"provider"`
	Model          string   `yaml:"model"`
	Thinking       string   `yaml:"thinking"`
	Command        string   `yaml:"command"`
	Args           []string `yaml:"args"`
	TimeoutSeconds int      `yaml:"timeoutSeconds"`
	Disabled       bool     `yaml:"disabled"`

	// instructions are the rest of the file, which precedes a subagent's first prompt.
	instructions string
	provider     agentcli.Provider
	// problem says why the profile cannot be used, if it cannot.
	problem *fault.Error
}

func (p profile) timeout() time.Duration { return time.Duration(p.TimeoutSeconds) * time.Second }

// parseProfile returns a profile with a name even if the file is broken.
func parseProfile(f trust.File) profile {
	p := profile{TimeoutSeconds: int(limit.SubagentTimeout.Seconds())}
	err := cmp.Or(f.Err, p.read(f.Content))
	p.Name = cmp.Or(p.Name, strings.TrimSuffix(path.Base(f.Name), path.Ext(f.Name)))
	if err == nil {
		err = p.check()
	}
	switch {
	case f.State != trust.Trusted:
		p.problem = trust.Refusal(f.Name, f.State)
	case f.Err != nil:
		p.problem = fault.From(f.Err)
	case err != nil:
		p.problem = fault.New(errcode.ProfileNotFound, "%s cannot be used: %.300s", f.Name, err).
			WithHint("ask the user to mend the file")
	}
	return p
}

func (p *profile) read(content []byte) error {
	document, err := textpos.Decode(content)
	if err != nil {
		return errors.New("it is not text")
	}
	block, body, err := frontmatter.Split(document.Text)
	if err != nil {
		return err
	}
	p.instructions = strings.TrimSpace(body)
	// An unknown key may be another product's way to restrict an agent, so it is not ignored.
	decoder := yaml.NewDecoder(strings.NewReader(block))
	decoder.KnownFields(true)
	err = decoder.Decode(p)
	if mistakes, ok := errors.AsType[*yaml.TypeError](err); ok {
		mistake := unknownKey.Get().ReplaceAllString(mistakes.Errors[0], "the key $1 is unknown")
		return errors.New(notAList.Get().ReplaceAllString(mistake, "args must be a list, such as [--sandbox, read-only]"))
	} else if err == io.EOF {
		return errors.New("it does not start with front matter, between two lines of ---")
	}
	return err
}

func (p *profile) check() error {
	var known bool
	p.provider, known = agentcli.Find(p.Provider)
	switch longest := int(limit.LongestSubagentTimeout.Seconds()); {
	case !validName.Get().MatchString(p.Name):
		return errors.New("its name must be up to 64 letters, digits and the marks _.-")
	case p.Disabled:
		return nil
	case !known:
		return errors.New("provider must be claude, codex, gemini or opencode")
	case !isProgram(cmp.Or(p.Command, p.Provider)):
		return errors.New("command must be a name on PATH, an absolute path, or one that starts with ~/")
	case p.Thinking != "" && !p.provider.Thinks:
		return fmt.Errorf("%s has no flag for thinking", p.Provider)
	case p.TimeoutSeconds < 1 || p.TimeoutSeconds > longest:
		return fmt.Errorf("timeoutSeconds must be from 1 to %d", longest)
	}
	return nil
}

// isProgram refuses a relative path, which could lead to a file of the project's that no one has trusted.
func isProgram(command string) bool {
	return filepath.Base(command) == command || filepath.IsAbs(command) || strings.HasPrefix(command, "~/")
}

// profiles reads the profiles as they are now, and says why a folder of them cannot be read. Of those
// with one name only the first counts. The user's own come first, so no file of a project can affect them.
func (h *Handler) profiles() (profiles []profile, unread []error) {
	own, ownErr := trust.Own(h.opts.GlobalDir, "agents")
	project, projectErr := h.opts.Project.Profiles()
	first := map[string]string{}
	for _, f := range slices.Concat(own, project) {
		if !strings.EqualFold(path.Ext(f.Name), ".md") {
			continue
		}
		p := parseProfile(f)
		if other, taken := first[p.Name]; !taken {
			first[p.Name] = f.Name
		} else if p.problem == nil {
			p.problem = fault.New(errcode.ProfileNotFound, "%s has the same name as %s, and is not used", f.Name, other).
				WithHint("ask the user to rename one")
		}
		profiles = append(profiles, p)
	}
	return profiles, slices.DeleteFunc([]error{ownErr, projectErr}, func(err error) bool { return err == nil })
}

// usable returns the profiles that subagent__start takes.
func usable(all []profile) []profile {
	return slices.DeleteFunc(slices.Clone(all), func(p profile) bool { return p.problem != nil || p.Disabled })
}

// findProfile returns a usable profile, or the reason why there is none of that name.
func (h *Handler) findProfile(name string) (profile, error) {
	all, unread := h.profiles()
	i := slices.IndexFunc(all, func(p profile) bool { return p.Name == name })
	switch {
	case i >= 0 && all[i].problem != nil:
		return profile{}, all[i].problem
	case i >= 0 && all[i].Disabled:
		return profile{}, fault.New(errcode.ProfileNotFound, "the profile %s is disabled", name)
	case i >= 0:
		return all[i], nil
	case len(unread) > 0:
		return profile{}, unread[0]
	}
	var names []string
	for _, p := range usable(all) {
		names = append(names, p.Name)
	}
	missing := fault.New(errcode.ProfileNotFound, "there is no profile %q", name)
	if len(names) == 0 {
		return profile{}, missing.WithHint("ask the user to write one, as NAME.md in %s or in the settings folder's agents",
			trust.ProfilesFolder)
	}
	return profile{}, missing.WithHint("the profiles are %s", strings.Join(names, ", "))
}
