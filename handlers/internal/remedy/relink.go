package remedy

import (
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/kballard/go-shellquote"

	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/handlers/internal/binsize"
	"forgemcp.example/forgemcp/runtime/hostfs"
	"forgemcp.example/forgemcp/runtime/lazy"
	"forgemcp.example/forgemcp/runtime/proc"
)

// A forcedLink is a program that the linker was made to write in spite of its errors.
type forcedLink struct {
	*binsize.Binary
	// output is what the linker printed.
	output string
	// regions are known only from the map of GNU ld.
	regions map[string]region
}

type region struct{ origin, length uint64 }

// forceLink repeats a failed link, with program as its output. It returns nil if that cannot be done.
func (s *search) forceLink(command, dir, program string) *forcedLink {
	words, dir := linkWords(command, dir)
	if words = redirectLink(words, program); words == nil {
		return nil
	}
	path, found := proc.LookPath(words[0], dir, s.Env)
	if !found {
		return nil
	}
	_, output, _, err := s.Runner.Output(s.ctx, proc.Command{
		Path: path, Args: words[1:], Dir: dir, Env: append(slices.Clip(s.Env), "LANGUAGE=C"), ReplaceEnv: true,
	})
	if err != nil {
		return nil
	}
	binary, err := binsize.Read(func(string) error { return binsize.ErrFormat }, program)
	if err != nil {
		return nil
	}
	linkMap, _ := hostfs.Read(program+".map", limit.CapturedOutput) // Without it the regions are not known.
	return &forcedLink{binary, string(output), readRegions(string(linkMap))}
}

// linkWords picks the link out of a build step's commands, which may also change folder or convert the program.
func linkWords(commands, dir string) (link []string, _ string) {
	for line := range strings.Lines(commands) {
		words, _ := shellquote.Split(line) // A line that cannot be read has none.
		for len(words) > 0 {
			end := slices.IndexFunc(words, func(word string) bool {
				return slices.Contains([]string{"&&", "||", ";", "|"}, word) ||
					strings.HasPrefix(strings.TrimLeft(word, "12"), ">")
			})
			if end < 0 {
				end = len(words)
			}
			if command := words[:end]; len(command) == 2 && command[0] == "cd" {
				dir = hostfs.Abs(dir, command[1])
			} else if slices.Contains(command, "-o") && slices.ContainsFunc(command[:min(end, 2)], isLinkProgram) {
				return command, dir
			}
			words = words[min(end+1, len(words)):]
		}
	}
	return nil, dir
}

var (
	driverName = lazy.Regexp(`(^|-)(gcc|g\+\+|cc|c\+\+|clang|clang\+\+)(-[\d.]+)?(\.exe)?$`)
	linkerName = lazy.Regexp(`(^|-)ld(\.\w+)?(-\d+)?(\.exe)?$`)
	// sideOutput matches the options that would write over a file of the build's. Its group holds the value.
	sideOutput = lazy.Regexp(`^(?:--?(?:Map|dependency-file|out-implib)|-MF)(.*)$`)
)

func isLinkProgram(path string) bool {
	return driverName.Get().MatchString(filepath.Base(path)) || linkerName.Get().MatchString(filepath.Base(path))
}

// redirectLink changes a link to write program and its map whatever the errors, and nothing else.
func redirectLink(words []string, program string) (redirected []string) {
	if len(words) == 0 {
		return nil
	}
	// keep takes the options of the driver and of the linker in one sequence.
	dropValue := false
	keep := func(option string) bool {
		if dropValue {
			dropValue = false
			return false
		}
		match := sideOutput.Get().FindStringSubmatch(option)
		dropValue = option == "-o" || match != nil && match[1] == ""
		return match == nil && option != "-o" && !strings.HasPrefix(option, "-save-temps")
	}
	for i := 0; i < len(words); i++ {
		if list, ok := strings.CutPrefix(words[i], "-Wl,"); ok {
			if kept := matching(strings.Split(list, ","), keep); len(kept) > 0 {
				redirected = append(redirected, "-Wl,"+strings.Join(kept, ","))
			}
		} else if words[i] == "-Xlinker" && i+1 < len(words) {
			if i++; keep(words[i]) {
				redirected = append(redirected, "-Xlinker", words[i])
			}
		} else if keep(words[i]) {
			redirected = append(redirected, words[i])
		}
	}
	for _, option := range []string{"--noinhibit-exec", "-Map=" + program + ".map"} {
		if !linkerName.Get().MatchString(filepath.Base(words[0])) {
			redirected = append(redirected, "-Xlinker")
		}
		redirected = append(redirected, option)
	}
	return append(redirected, "-o", program)
}

// readRegions reads the table of memory regions in a map of GNU ld.
func readRegions(linkMap string) map[string]region {
	regions := map[string]region{}
	_, table, _ := strings.Cut(linkMap, "\nMemory Configuration")
	for line := range strings.Lines(table) {
		fields := strings.Fields(line)
		if len(fields) < 3 {
			continue
		}
		if fields[0] == "*default*" {
			break
		}
		origin, err1 := strconv.ParseUint(fields[1], 0, 64)
		length, err2 := strconv.ParseUint(fields[2], 0, 64)
		if err1 == nil && err2 == nil {
			regions[fields[0]] = region{origin, length}
		}
	}
	return regions
}
