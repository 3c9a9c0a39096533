package image

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// A stage is a FROM line and the instructions after it.
type stage struct {
	base, name   string
	instructions []instruction
}

type instruction struct {
	keyword string
	// args are the words of COPY, ENV and WORKDIR, the list of ENTRYPOINT, or the one command of RUN.
	args []string
	// from is the stage that COPY reads, or "" for the build context.
	from string
}

func (i instruction) String() string { return i.keyword + " " + strings.Join(i.args, " ") }

// parse reads the part of the Dockerfile format that ours uses. It refuses the rest, since
// an instruction that it ignored or misread would make the tests pass on another image than Docker's.
func parse(text string) (stages []stage, err error) {
	var pending string
	for n, line := range strings.Split(text, "\n") {
		trimmed := strings.TrimSpace(line)
		if comment, ok := strings.CutPrefix(trimmed, "#"); ok {
			name, _, assigns := strings.Cut(strings.ToLower(comment), "=")
			if assigns && slices.Contains([]string{"syntax", "escape", "check"}, strings.TrimSpace(name)) {
				return nil, fmt.Errorf("line %d: parser directives are not supported", n+1)
			}
			continue
		}
		if trimmed == "" {
			continue
		}
		start, continues := strings.CutSuffix(strings.TrimRight(line, " \t"), `\`)
		if pending += start; continues {
			continue
		}
		if stages, err = addLine(stages, strings.TrimSpace(pending)); err != nil {
			return nil, fmt.Errorf("line %d: %w", n+1, err)
		}
		pending = ""
	}
	if pending != "" || len(stages) == 0 {
		return nil, errors.New("the file is incomplete")
	}
	return stages, nil
}

func addLine(stages []stage, line string) ([]stage, error) {
	keyword, rest, _ := strings.Cut(line, " ")
	rest = strings.TrimSpace(rest)
	if words := strings.Fields(rest); keyword == "FROM" && plain(words) {
		if len(words) == 1 {
			return append(stages, stage{base: words[0]}), nil
		}
		if len(words) == 3 && words[1] == "AS" {
			return append(stages, stage{base: words[0], name: words[2]}), nil
		}
	}
	i, ok := parseInstruction(keyword, rest)
	if !ok || len(stages) == 0 {
		return nil, fmt.Errorf("not supported: %s", line)
	}
	last := &stages[len(stages)-1]
	last.instructions = append(last.instructions, i)
	return stages, nil
}

func parseInstruction(keyword, rest string) (i instruction, ok bool) {
	i = instruction{keyword: keyword, args: strings.Fields(rest)}
	if len(i.args) == 0 {
		return i, false
	}
	switch keyword {
	case "RUN":
		i.args = []string{rest}
		return i, !strings.ContainsAny(rest[:1], "-[") && !strings.Contains(rest, "<<")
	case "COPY":
		if from, found := strings.CutPrefix(i.args[0], "--from="); found && from != "" {
			i.from, i.args = from, i.args[1:]
		}
		return i, plain(i.args) && (len(i.args) == 2 || len(i.args) > 2 && strings.HasSuffix(rest, "/"))
	case "ENV":
		return i, plain(i.args) && !slices.ContainsFunc(i.args, func(arg string) bool { return !strings.Contains(arg, "=") })
	case "WORKDIR":
		return i, plain(i.args) && len(i.args) == 1 && rest[0] == '/'
	case "ENTRYPOINT":
		i.args = nil
		err := json.Unmarshal([]byte(rest), &i.args)
		return i, err == nil
	}
	return i, false
}

// plain reports whether the words have no flag, variable, quote, wildcard or here-document.
func plain(words []string) bool {
	return !slices.ContainsFunc(words, func(word string) bool {
		return word[0] == '-' || strings.ContainsAny(word, `$"'\*?[<`)
	})
}
