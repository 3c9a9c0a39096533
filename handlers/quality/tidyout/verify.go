package tidyout

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Settings is a configuration. clang-tidy 14 has no --verify-config, and before 19 that misreads
// a list without commas. So the names in it are compared here with those that clang-tidy lists.
type Settings struct {
	// Checks may be one text, or from version 17 a list.
	Checks yaml.Node `yaml:"Checks"`
	// CheckOptions is a list of keys and values, or from version 15 a map.
	CheckOptions        yaml.Node `yaml:"CheckOptions"`
	InheritParentConfig bool      `yaml:"InheritParentConfig"`
}

// ParseSettings reads a .clang-tidy, or the output of --dump-config.
func ParseSettings(text string) (s Settings, err error) {
	err = yaml.Unmarshal([]byte(text), &s)
	return s, err
}

// Globs returns the checks as one text.
func (s Settings) Globs() string {
	globs := []string{s.Checks.Value}
	for _, item := range s.Checks.Content {
		globs = append(globs, item.Value)
	}
	return strings.Join(globs, ",")
}

// UnknownChecks returns the globs that turn on none of all the checks. Without
// byLine, as in clang-tidy 14, only a comma ends a glob, and a line break does not.
func UnknownChecks(origin, globs string, checks []string, byLine bool) (unknown []Unknown) {
	for glob := range strings.FieldsFuncSeq(globs, func(c rune) bool { return c == ',' || c == '\n' && byLine }) {
		glob = strings.TrimSpace(glob)
		message := fmt.Sprintf("unknown check '%s'", glob)
		switch first, _, joined := strings.Cut(glob, "\n"); {
		case joined:
			message = fmt.Sprintf("this clang-tidy needs a comma after '%s', and ignores it and the next line", first)
		case glob == "", glob[0] == '-', matchesAny(glob, checks):
			continue
		case strings.HasPrefix(glob, "clang-diagnostic"): // the compiler's warnings are not listed
			continue
		case strings.Contains(glob, "*"):
			message = fmt.Sprintf("check glob '%s' doesn't match any known check", glob)
		}
		unknown = append(unknown, Unknown{Origin: origin, Name: glob, Message: message})
	}
	return unknown
}

// UnknownOptions is for clang-tidy 14. dumped is its configuration when all checks are on.
func (s Settings) UnknownOptions(origin string, dumped Settings) (unknown []Unknown) {
	known := map[string]bool{}
	for _, o := range dumped.listedOptions() {
		// Without a check's name, an option is for every check that has it.
		_, bare, _ := strings.Cut(o.Key, ".")
		known[o.Key], known[bare] = true, true
	}
	for _, o := range s.listedOptions() {
		if !known[o.Key] && o.Value != "" && !isNeverDumped(o.Key) {
			message := fmt.Sprintf("unknown check option '%s'", o.Key)
			unknown = append(unknown, Unknown{Origin: origin, Name: o.Key, Message: message, Option: true})
		}
	}
	return unknown
}

func (s Settings) listedOptions() (options []struct{ Key, Value string }) {
	_ = s.CheckOptions.Decode(&options) // clang-tidy 14 itself refuses any other form
	return options
}

func matchesAny(glob string, checks []string) bool {
	pattern, err := regexp.Compile("^" + strings.ReplaceAll(regexp.QuoteMeta(glob), `\*`, ".*") + "$")
	return err == nil && slices.ContainsFunc(checks, pattern.MatchString)
}

// isNeverDumped is true of the options that clang-tidy 14 reads, and leaves out of --dump-config.
func isNeverDumped(key string) bool {
	return strings.HasPrefix(key, "clang-analyzer-") || strings.Contains(key, ".HungarianNotation.")
}
