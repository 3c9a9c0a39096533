package record

import (
	"bytes"
	"cmp"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"forgemcp.example/forgemcp/handlers/internal/build/depfile"
	"forgemcp.example/forgemcp/handlers/internal/build/treefile"
	"forgemcp.example/forgemcp/handlers/internal/cxxfile"
	"forgemcp.example/forgemcp/runtime/hostfs"
)

// A Kind says what a step makes.
type Kind string

// The kinds of step.
const (
	Object  Kind = "object"
	Program Kind = "program"
	Shared  Kind = "shared"
	Archive Kind = "archive"
)

// A Step is the command that made one file. Its paths are absolute.
type Step struct {
	Kind   Kind   `json:"kind"`
	Output string `json:"output"`
	Dir    string `json:"dir"`
	// Flags are the program and its options, without the files and what only concerns linking.
	Flags   []string `json:"flags,omitempty"`
	Sources []string `json:"sources,omitempty"`
	// Inputs are the other files that it read, except the system's.
	Inputs []string `json:"inputs,omitempty"`
	// System are the system's headers that it read, as indexes of [Log.SystemFiles].
	System []int `json:"system,omitempty"`
	// Started is when the command began, in nanoseconds, or zero if that is not known.
	Started int64 `json:"started,omitempty"`
	// Untraced means that the compiler did not say which headers it read.
	Untraced bool `json:"untraced,omitempty"`
	// Made is the output's time after the build, in nanoseconds. It is zero if the step failed.
	Made int64 `json:"made"`
	// Name is the output as the command spelled it, which is most likely how the Makefile does.
	Name string `json:"name,omitempty"`
	// Expired means that an earlier check has found the output outdated.
	Expired bool `json:"expired,omitempty"`
	// Orphans are an archive's members that are to be dropped when it is next written.
	Orphans []string `json:"orphans,omitempty"`

	// depfile is where the project has the compiler list the headers, if it does.
	depfile string
}

// These options are followed by a value. The first are kept in Flags, and the others are not.
var (
	keptWithValue = strings.Fields(`-I -D -U -x -include -imacros -isystem -iquote -idirafter -isysroot -iprefix
		-iwithprefix -include-pch -target --target --sysroot -arch -Xclang -Xpreprocessor -Xassembler
		-mllvm --param -B -F`)
	droppedWithValue = strings.Fields(`-o -MF -MT -MQ -MJ -L -l -T -u -z -e -Xlinker -framework -install_name -rpath`)
)

func isSource(name string) bool {
	return cxxfile.HasExtension(name, ".c", ".cc", ".cpp", ".cxx", ".c++", ".cp", ".m", ".mm", ".s", ".sx", ".cppm")
}

// parse returns the steps of a command that ran in dir. One that only preprocesses or asks a question has none.
func parse(dir string, words []string) []*Step {
	if len(words) < 2 {
		return nil
	}
	abs := func(name string) string { return filepath.Clean(hostfs.Abs(dir, name)) }
	if archiverName.Get().MatchString(filepath.Base(words[0])) {
		at := slices.IndexFunc(words, func(word string) bool { return strings.HasSuffix(word, ".a") })
		if at < 2 || !strings.ContainsAny(strings.Join(words[1:at], ""), "rq") {
			return nil
		}
		s := &Step{Kind: Archive, Output: abs(words[at]), Name: words[at], Dir: dir}
		for _, member := range words[at+1:] {
			s.Inputs = append(s.Inputs, abs(member))
		}
		return []*Step{s}
	}

	s := Step{Kind: Program, Dir: dir, Flags: []string{words[0]}}
	values, ownDepfile := map[string][]string{}, false
	for i := 1; i < len(words); i++ {
		switch word := words[i]; {
		case slices.Contains([]string{"-E", "-M", "-MM", "-fsyntax-only", "-###", "--version", "-"}, word):
			return nil
		case slices.Contains(keptWithValue, word) && i+1 < len(words):
			i++
			s.Flags = append(s.Flags, word, words[i])
		case slices.Contains(droppedWithValue, word) && i+1 < len(words):
			i++
			values[word] = append(values[word], words[i])
		case word == "-c" || word == "-S":
			s.Kind = Object
		case word == "-shared" || word == "-dynamiclib" || word == "-bundle" || word == "-r":
			if s.Kind == Program {
				s.Kind = Shared
			}
		case word == "-MD" || word == "-MMD":
			ownDepfile = true
		case strings.HasPrefix(word, "-MF"):
			values["-MF"] = append(values["-MF"], word[3:])
		case strings.HasPrefix(word, "-Wp,-MD,") || strings.HasPrefix(word, "-Wp,-MMD,"):
			ownDepfile, values["-MF"] = true, strings.Split(word, ",")[2:3]
		case len(word) > 2 && slices.Contains([]string{"-o", "-L", "-l"}, word[:2]):
			values[word[:2]] = append(values[word[:2]], word[2:])
		case strings.HasPrefix(word, "-M") || strings.HasPrefix(word, "-Wl,"):
			// Neither changes how the code is read.
		case strings.HasPrefix(word, "-") || strings.HasPrefix(word, "@"):
			s.Flags = append(s.Flags, word)
		case isSource(word):
			s.Sources = append(s.Sources, abs(word))
		default:
			s.Inputs = append(s.Inputs, abs(word))
		}
	}
	if len(s.Sources)+len(s.Inputs) == 0 {
		return nil
	}
	for _, folder := range values["-L"] {
		for _, name := range values["-l"] {
			if library := abs(filepath.Join(folder, "lib"+name+".a")); hostfs.IsFile(library) {
				s.Inputs = append(s.Inputs, library)
			}
		}
	}
	last := func(option string) string { return append([]string{""}, values[option]...)[len(values[option])] }
	named := func(step Step, output string) *Step {
		step.Output, step.Name = abs(output), output
		if ownDepfile {
			step.depfile = abs(cmp.Or(last("-MF"), withoutExtension(output)+".d"))
		}
		return &step
	}
	if s.Kind != Object || last("-o") != "" {
		if slices.Contains([]string{".gch", ".pch"}, filepath.Ext(last("-o"))) {
			s.Kind = Object
		}
		return []*Step{named(s, cmp.Or(last("-o"), "a.out"))}
	}
	var steps []*Step
	for _, source := range s.Sources {
		one := s
		one.Sources = []string{source}
		steps = append(steps, named(one, withoutExtension(filepath.Base(source))+".o"))
	}
	return steps
}

// IncludeDirs returns the absolute folders that the step's flags add to the search for headers, in its order.
func (s *Step) IncludeDirs() (dirs []string) {
	for _, option := range []string{"-iquote", "-I", "-isystem", "-idirafter"} {
		for i, flag := range s.Flags {
			if dir, ok := strings.CutPrefix(flag, option); ok {
				if dir == "" && i+1 < len(s.Flags) {
					dir = s.Flags[i+1]
				}
				dirs = append(dirs, filepath.Clean(hostfs.Abs(s.Dir, dir)))
			}
		}
	}
	return dirs
}

func withoutExtension(name string) string { return strings.TrimSuffix(name, filepath.Ext(name)) }

// Start returns when the command began, or else when it ended.
func (s *Step) Start() time.Time { return time.Unix(0, cmp.Or(s.Started, s.Made)) }

// addHeaders reads what the compiler listed. record is the path of the shim's files, without their extension.
func (s *Step) addHeaders(record string, indexOf func(systemFile string) int) {
	if len(s.Sources) == 0 && s.Kind != Object {
		return
	}
	rules, _ := treefile.Read(record + ".gcc")
	// With several sources, each overwrites the project's depfile.
	if s.depfile != "" && len(s.Sources) <= 1 {
		// Automake renames the file.
		stem := withoutExtension(s.depfile)
		for _, name := range []string{s.depfile, stem + ".Plo", stem + ".Po"} {
			if len(rules) == 0 {
				rules, _ = treefile.Read(name)
			}
		}
	}
	var headers []string
	for rule := range bytes.Lines(bytes.ReplaceAll(rules, []byte("\\\n"), []byte(" "))) {
		headers = append(headers, depfile.Parse(rule)...)
	}
	list, err := treefile.Read(record + ".clang")
	for line := range strings.Lines(string(list)) {
		headers = append(headers, strings.TrimSpace(line))
	}
	s.Untraced = len(rules) == 0 && err != nil
	s.Inputs = slices.Clone(s.Inputs)
	for _, header := range headers {
		if header = filepath.Clean(hostfs.Abs(s.Dir, header)); !isSystemFile(header) {
			s.Inputs = append(s.Inputs, header)
		} else {
			s.System = append(s.System, indexOf(header))
		}
	}
	s.System = slices.Compact(slices.Sorted(slices.Values(s.System)))
	slices.Sort(s.Inputs)
	s.Inputs = slices.Compact(s.Inputs)
}

func isSystemFile(path string) bool {
	return slices.ContainsFunc([]string{"/usr/include/", "/usr/lib", "/Applications/", "/Library/"},
		func(prefix string) bool { return strings.HasPrefix(path, prefix) })
}
