package trial

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/kballard/go-shellquote"

	"forgemcp.example/forgemcp/runtime/hostfs"
)

const (
	costlyHeader = "trial_costly.h"
	// timeFactor is how far a time may be from the one by hand. The server's build has every processor busy.
	timeFactor = 2
)

type buildProfile struct {
	Sources []struct {
		Path         string
		Seconds      float64
		Compilations int
	}
	Headers []struct {
		Path     string
		Seconds  float64
		Sources  int
		Via      []string
		External bool
	}
	Causes []struct{ Path string }
}

// A handCommand is a source's compiler and options, to be run by hand.
type handCommand struct {
	dir, source string
	words       []string
}

// seconds returns the mean time of a few runs, and what the compiler printed.
func (c handCommand) seconds(ctx context.Context, more ...string) (seconds float64, output []byte, err error) {
	const runs = 2
	for range runs {
		cmd := exec.CommandContext(ctx, c.words[0], slices.Concat(c.words[1:], []string{"-w"}, more)...)
		cmd.Dir, cmd.Env = c.dir, append(os.Environ(), "CCACHE_DISABLE=1")
		began := time.Now()
		if output, err = cmd.Output(); err != nil {
			return 0, nil, fmt.Errorf("%s: %w", cmd, err)
		}
		seconds += time.Since(began).Seconds() / runs
	}
	return seconds, output, nil
}

// handCommands returns a command for each source, by its path in the workspace.
func (r *run) handCommands() (map[string]handCommand, error) {
	databases, err := findFiles(r.tree(), func(path string) bool { return filepath.Base(path) == "compile_commands.json" })
	if err != nil || len(databases) == 0 {
		return nil, errors.Join(err, errors.New("the tree has no compile_commands.json"))
	}
	var entries []struct {
		Directory, File, Command string
		Arguments                []string
	}
	data, err := os.ReadFile(databases[0])
	err = errors.Join(err, json.Unmarshal(data, &entries))
	commands := map[string]handCommand{}
	for _, e := range entries {
		if e.Arguments == nil {
			e.Arguments, _ = shellquote.Split(e.Command)
		}
		c := handCommand{dir: e.Directory, source: hostfs.Abs(e.Directory, e.File)}
		for i := 0; i < len(e.Arguments); i++ {
			if word := e.Arguments[i]; slices.Contains([]string{"-o", "-MF", "-MT", "-MQ"}, word) {
				i++
			} else if word != "-c" && word != "-MD" && word != e.File {
				c.words = append(c.words, word)
			}
		}
		name, _ := filepath.Rel(r.workspace(), c.source)
		commands[name] = c
	}
	return commands, err
}

func isNear(ours, theirs float64) bool { return ours <= theirs*timeFactor && theirs <= ours*timeFactor }

// checkBuildProfile holds profile__build to the compiler, run by hand: as the project is, then with a costly header.
func (r *run) checkBuildProfile(ctx context.Context) error {
	return r.withBothCompilers(ctx, func(r *run, compiler string) error {
		commands, err := r.handCommands()
		if err != nil {
			return err
		}
		var profile buildProfile
		size, err := r.wholeAnswer(ctx, "profile__build", arguments{}, &profile)
		if err != nil {
			return err
		}
		r.printf("%s: %d sources and %d headers, first in %d bytes",
			compiler, len(profile.Sources), len(profile.Headers), size)
		return errors.Join(r.compareSources(ctx, profile, commands), r.compareHeaders(ctx, profile, commands),
			r.findCostlyHeader(ctx, profile, commands))
	})
}

// compareSources times the five slowest sources by hand.
func (r *run) compareSources(ctx context.Context, profile buildProfile, commands map[string]handCommand) error {
	var ours, theirs float64
	for _, s := range profile.Sources[:min(5, len(profile.Sources))] {
		if c, known := commands[s.Path]; known {
			seconds, _, err := c.seconds(ctx, "-c", c.source, "-o", r.path("by-hand.o"))
			if err != nil {
				return err
			}
			ours, theirs = ours+s.Seconds/float64(max(s.Compilations, 1)), theirs+seconds
		}
	}
	r.printf("    the slowest sources take %.2f s, and %.2f s by hand", ours, theirs)
	if theirs == 0 || !isNear(ours, theirs) {
		return errors.New("the sources' times are wrong")
	}
	return nil
}

// compareHeaders holds each chain to the files' text, and each of the project's headers to what -M lists.
func (r *run) compareHeaders(ctx context.Context, profile buildProfile, commands map[string]handCommand) error {
	readers := map[string]int{}
	for _, s := range profile.Sources {
		c, known := commands[s.Path]
		if !known {
			return fmt.Errorf("%s is not in the database", s.Path)
		}
		_, rule, err := c.seconds(ctx, "-M", c.source)
		if err != nil {
			return err
		}
		read := map[string]bool{}
		for _, file := range strings.Fields(string(rule)) {
			read[hostfs.Abs(c.dir, file)] = true
		}
		for file := range read {
			readers[file] += max(s.Compilations, 1)
		}
	}
	var wrong []string
	for _, h := range profile.Headers {
		if want := readers[filepath.Join(r.workspace(), h.Path)]; !h.External && h.Sources != want {
			wrong = append(wrong, fmt.Sprintf("%s has %d sources, and %d by -M", h.Path, h.Sources, want))
		}
		for i, place := range h.Via {
			next, _, _ := strings.Cut(append(slices.Clone(h.Via), h.Path)[i+1], ":")
			if line := r.lineAt(place); !strings.Contains(line, "include") || !strings.Contains(line, filepath.Base(next)) {
				wrong = append(wrong, fmt.Sprintf("%s does not include %s", place, next))
			}
		}
	}
	r.report(fmt.Sprintf("    %d of the headers' chains and counts are wrong", len(wrong)), wrong...)
	if len(wrong) > 0 || len(profile.Headers) == 0 {
		return errors.New("the headers are wrong")
	}
	return nil
}

func (r *run) lineAt(place string) string {
	path, number, _ := strings.Cut(place, ":")
	text, _ := os.ReadFile(filepath.Join(r.workspace(), path))
	lines := strings.Split(string(text), "\n")
	if n, _ := strconv.Atoi(number); n >= 1 && n <= len(lines) {
		return lines[n-1]
	}
	return ""
}

// findCostlyHeader has the quickest source include a header of many declarations, whose cost is taken by hand.
func (r *run) findCostlyHeader(ctx context.Context, before buildProfile, commands map[string]handCommand) error {
	source := before.Sources[len(before.Sources)-1].Path
	c := commands[source]
	var text bytes.Buffer
	text.WriteString("#ifndef TRIAL_COSTLY\n#define TRIAL_COSTLY\n")
	for i := range 60_000 {
		fmt.Fprintf(&text, "struct costly%[1]d { int a; };\nextern int costly_f%[1]d(struct costly%[1]d *);\n", i)
	}
	header := filepath.Join(filepath.Dir(c.source), costlyHeader)
	old, err := os.ReadFile(c.source)
	if err := errors.Join(err, os.WriteFile(header, append(text.Bytes(), "#endif\n"...), 0o644)); err != nil {
		return err
	}
	without, _, err := c.seconds(ctx, "-fsyntax-only", c.source)
	planted := slices.Concat(old, []byte("\n#include \""+costlyHeader+"\"\n"))
	if err := errors.Join(err, os.WriteFile(c.source, planted, 0o644)); err != nil {
		return err
	}
	with, _, err := c.seconds(ctx, "-fsyntax-only", c.source)
	if err != nil {
		return err
	}
	var profile buildProfile
	if _, err := r.wholeAnswer(ctx, "profile__build", arguments{}, &profile); err != nil {
		return err
	}
	if !slices.ContainsFunc(profile.Causes, func(cause struct{ Path string }) bool { return cause.Path == source }) {
		return fmt.Errorf("the edit of %s is not among the causes %v", source, profile.Causes)
	}
	for rank, h := range profile.Headers {
		if filepath.Base(h.Path) == costlyHeader {
			each := h.Seconds / float64(h.Sources)
			r.printf("    the planted header is number %d, with %.2f s a source, and %.2f s by hand", rank+1, each, with-without)
			if isNear(each, with-without) {
				return nil
			}
		}
	}
	return errors.New("the planted header is missing, or its time is wrong")
}
