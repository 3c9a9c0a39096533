package tidyout

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Settings is a configuration as clang-tidy 14 reads and dumps it. That version has no
// --verify-config, so the names in it are compared here with those that it lists.
type Settings struct {
	Checks              string                        `yaml:"Checks"`
	CheckOptions        []struct{ Key, Value string } `yaml:"CheckOptions"`
	InheritParentConfig bool                          `yaml:"InheritParentConfig"`
}

// ParseSettings reads a .clang-tidy, or the output of --dump-config.
func ParseSettings(text string) (s Settings, err error) {
	err = yaml.Unmarshal([]byte(text), &s)
	return s, err
}

// Unknown returns what --verify-config would. checks are all that clang-tidy
// has, and dumped is its configuration when all of them are on.
func (s Settings) Unknown(origin string, checks []string, dumped Settings) (unknown []Unknown) {
	for glob := range strings.FieldsFuncSeq(s.Checks, func(c rune) bool { return c == ',' || c == '\n' }) {
		glob = strings.TrimSpace(glob)
		// The compiler's warnings are not listed.
		if glob == "" || glob[0] == '-' || strings.HasPrefix(glob, "clang-diagnostic") || matchesAny(glob, checks) {
			continue
		}
		message := fmt.Sprintf("unknown check '%s'", glob)
		if strings.Contains(glob, "*") {
			message = fmt.Sprintf("check glob '%s' doesn't match any known check", glob)
		}
		unknown = append(unknown, Unknown{Origin: origin, Name: glob, Message: message})
	}
	known := map[string]bool{}
	for _, o := range dumped.CheckOptions {
		// Without a check's name, an option is for every check that has it.
		_, bare, _ := strings.Cut(o.Key, ".")
		known[o.Key], known[bare] = true, true
	}
	for _, o := range s.CheckOptions {
		if !known[o.Key] && o.Value != "" && !isNeverDumped(o.Key) {
			message := fmt.Sprintf("unknown check option '%s'", o.Key)
			unknown = append(unknown, Unknown{Origin: origin, Name: o.Key, Message: message, Option: true})
		}
	}
	return unknown
}

func matchesAny(glob string, checks []string) bool {
	pattern, err := regexp.Compile("^" + strings.ReplaceAll(regexp.QuoteMeta(glob), `\*`, ".*") + "$")
	return err == nil && slices.ContainsFunc(checks, pattern.MatchString)
}

// isNeverDumped is true of the options that clang-tidy 14 reads, and leaves out of --dump-config.
func isNeverDumped(key string) bool {
	return strings.HasPrefix(key, "clang-analyzer-") || strings.Contains(key, ".HungarianNotation.")
}
