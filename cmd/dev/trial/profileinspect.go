package trial

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"
)

// A compileCommand is an entry of a compilation database.
type compileCommand struct {
	Directory, File, Command string
	Arguments                []string
	object                   string
}

// An inspectTally counts what was compared, and lists what was wrong.
type inspectTally struct {
	*run
	classes, members, functions, lines, flags int
	wrong                                     []string
}

// checkInspect holds profile__inspect to the compiler's sizeof and offsetof, to objdump on the build's own
// objects, and to the preprocessor run by hand.
func (r *run) checkInspect(ctx context.Context) error {
	return r.withBothCompilers(ctx, func(r *run, compiler string) error {
		const mostSources = 3
		commands, err := readCommands(r.tree())
		if err != nil {
			return err
		}
		t := &inspectTally{run: r}
		commands = shuffled(commands, r.seed, func(c compileCommand) string { return filepath.Base(c.File) })
		for _, c := range commands[:min(len(commands), mostSources)] {
			if err := errors.Join(t.checkLayouts(ctx, c), t.checkAssembly(ctx, c), t.checkText(ctx, c)); err != nil {
				return err
			}
		}
		r.report(fmt.Sprintf("%s: %d classes with %d members, %d functions, %d lines, %d flags; %d wrong",
			compiler, t.classes, t.members, t.functions, t.lines, t.flags, len(t.wrong)), t.wrong...)
		if len(t.wrong) > 0 || t.members == 0 || t.functions == 0 || t.lines == 0 {
			return fmt.Errorf("with %s, an inspection is wrong or none was compared", compiler)
		}
		return nil
	})
}

// readCommands returns those of the sources that are compiled once, each without its input and outputs.
func readCommands(tree string) (commands []compileCommand, err error) {
	err = filepath.WalkDir(tree, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Name() != "compile_commands.json" || commands != nil {
			return err
		}
		text, err := os.ReadFile(path)
		return errors.Join(err, json.Unmarshal(text, &commands))
	})
	times := map[string]int{}
	for i := range commands {
		c := &commands[i]
		words := c.Arguments
		if c.Arguments = nil; words == nil {
			words, _ = shellquote.Split(c.Command)
		}
		for j := 0; j < len(words); j++ {
			if slices.Contains([]string{"-o", "-MF", "-MQ", "-MT"}, words[j]) {
				if j++; words[j-1] == "-o" {
					c.object = words[j]
				}
			} else if !slices.Contains([]string{"-c", "-MD", "ccache", c.File}, words[j]) {
				c.Arguments = append(c.Arguments, words[j])
			}
		}
		if !filepath.IsAbs(c.File) {
			c.File = filepath.Join(c.Directory, c.File)
		}
		times[c.File]++
	}
	return slices.DeleteFunc(commands, func(c compileCommand) bool { return times[c.File] > 1 }), err
}

func (t *inspectTally) inspect(ctx context.Context, file, show string, more arguments) (string, error) {
	var answer struct{ Text string }
	rel, _ := filepath.Rel(t.workspace(), file)
	args := more.with(arguments{"path": rel, "show": show})
	length, err := t.wholeAnswer(ctx, "profile__inspect", args, &answer)
	if length > 4<<10 {
		t.wrong = append(t.wrong, fmt.Sprint(args, " takes ", length, " bytes"))
	}
	return answer.Text, err
}

// checkLayouts asks for some of the classes that a source and its own headers define.
func (t *inspectTally) checkLayouts(ctx context.Context, c compileCommand) error {
	const mostClasses = 4
	text, err := output(ctx, c.Directory, append(slices.Clone(c.Arguments), "-MM", c.File)...)
	if err != nil {
		return err
	}
	var names []string
	isTypedef := map[string]bool{}
	for _, file := range strings.Fields(text)[1:] {
		if !filepath.IsAbs(file) {
			file = filepath.Join(c.Directory, file)
		}
		source, _ := os.ReadFile(file) // A backslash is no file.
		class := regexp.MustCompile(`(?m)^(?:typedef )?(?:class|struct) (?:\w+ )?(\w+)\s*(?::[^;{]+)?\{`)
		for _, m := range class.FindAllSubmatch(source, -1) {
			names = append(names, string(m[1]))
		}
		untagged := regexp.MustCompile(`(?m)^typedef\s+struct\s*\{[^{}]*\}\s*(\w+);`)
		for _, m := range untagged.FindAllSubmatch(source, -1) {
			names, isTypedef[string(m[1])] = append(names, string(m[1])), true
		}
	}
	asked := 0
	for _, name := range shuffled(names, t.seed, func(name string) string { return name }) {
		if asked == mostClasses {
			break
		}
		layout, err := t.inspect(ctx, c.File, "layout", arguments{"symbol": name})
		if refused(err) && strings.HasPrefix(err.Error(), "symbol_not_found") {
			// That is right for a template without instances, or a class that #if leaves out.
			spelling := "struct " + name
			if isTypedef[name] {
				spelling = name
			}
			if t.compiles(ctx, c, "char forgemcp_size[sizeof("+spelling+")];") == nil {
				t.wrong = append(t.wrong, name+" is not found in "+c.File)
			}
			continue
		} else if err != nil {
			return err
		}
		asked++
		t.checkLayout(ctx, c, strings.Split(layout, "\n\n")[0], isTypedef[name])
	}
	return nil
}

func (t *inspectTally) checkLayout(ctx context.Context, c compileCommand, layout string, isTypedef bool) {
	head := regexp.MustCompile(`^(\w+) (.+) \(.*\): (\d+) bytes`).FindStringSubmatch(layout)
	if head == nil || strings.Contains(head[2], "…") {
		return
	}
	conditions := []string{"sizeof(Tried) == " + head[3]}
	// A base's member may be hidden, and neither a bit-field nor a reference has an address of its own.
	member := regexp.MustCompile(`(?m)^ *(\d+) +(\d+) [^&(\n/]*[ *](\w+)(?:\[\d+\])*$`)
	for _, m := range member.FindAllStringSubmatch(layout, -1) {
		if !strings.HasSuffix(m[0], "vtable pointer") {
			conditions = append(conditions,
				fmt.Sprintf("__builtin_offsetof(Tried, %s) == %s && sizeof(((Tried *)0)->%[1]s) == %[3]s", m[3], m[1],
					m[2]))
		}
	}
	t.classes, t.members = t.classes+1, t.members+len(conditions)-1
	spelling := head[1] + " " + head[2]
	if isTypedef {
		spelling = head[2]
	}
	code := fmt.Sprintf("typedef %s Tried; char holds[%s ? 1 : -1];", spelling, strings.Join(conditions, " && "))
	if err := t.compiles(ctx, c, code); err != nil {
		t.wrong = append(t.wrong, layout+"\n"+err.Error())
	}
}

// compiles runs the compiler by hand on a source and some more code.
func (t *inspectTally) compiles(ctx context.Context, c compileCommand, code string) error {
	file := t.path("assertions" + filepath.Ext(c.File))
	if err := os.WriteFile(file, fmt.Appendf(nil, "#include %q\n%s\n", c.File, code), 0o644); err != nil {
		return err
	}
	words := append(slices.Clone(c.Arguments), "-w", "-fsyntax-only", file)
	if filepath.Ext(c.File) != ".c" {
		words = append(words, "-fno-access-control")
	}
	_, err := output(ctx, c.Directory, words...)
	return err
}

// checkAssembly compares the instructions of some functions with those in the object that the build made.
func (t *inspectTally) checkAssembly(ctx context.Context, c compileCommand) error {
	const mostFunctions = 3
	dump, err := output(ctx, c.Directory, "objdump", "-d", "--no-show-raw-insn", c.object)
	if err != nil {
		return err
	}
	functions := regexp.MustCompile(`(?m)^\w+ <(\w+)>:\n((?:.+\n)+)`).FindAllStringSubmatch(dump, -1)
	functions = shuffled(functions, t.seed, func(m []string) string { return m[1] })
	// The assembler spells sizes and some conditions otherwise, and pads between functions.
	initials := func(pattern, text string) (letters string) {
		for _, m := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
			if !regexp.MustCompile(`nop|xchg +%ax,%ax`).MatchString(m[0]) {
				letters += m[1]
			}
		}
		return letters
	}
	for _, f := range functions[:min(len(functions), mostFunctions)] {
		text, err := t.inspect(ctx, c.File, "assembly", arguments{"symbol": f[1]})
		if err != nil {
			return err
		}
		t.functions++
		ours, theirs := initials(`(?m)^ ([a-z]).*`, strings.Split(text, "\n\n")[0]),
			initials(`(?m)^ *\w+:\t([a-z]).*`, f[2])
		if ours != theirs || ours == "" {
			t.wrong = append(t.wrong,
				fmt.Sprintf("%s in %s has the instructions\n%s, but its object\n%s", f[1], c.File, ours, theirs))
		}
	}
	return nil
}

// checkText looks for each preprocessed line in the compiler's whole output, and for each flag in the answer.
func (t *inspectTally) checkText(ctx context.Context, c compileCommand) error {
	whole, err1 := output(ctx, c.Directory, append(slices.Clone(c.Arguments), "-E", "-P", c.File)...)
	ours, err2 := t.inspect(ctx, c.File, "preprocessed", nil)
	flags, err3 := t.inspect(ctx, c.File, "flags", nil)
	if err := errors.Join(err1, err2, err3); err != nil {
		return err
	}
	// Answers spell paths from the workspace.
	squeeze := func(text string) string {
		return strings.Join(strings.Fields(strings.ReplaceAll(text, t.workspace()+"/", "")), "")
	}
	rest := squeeze(whole)
	for _, m := range regexp.MustCompile(`(?m)^(\d+): ([^#].*)`).FindAllStringSubmatch(ours, -1) {
		t.lines++
		if _, after, found := strings.Cut(rest, squeeze(m[2])); found {
			rest = after
		} else {
			t.wrong = append(t.wrong, fmt.Sprintf("%s:%s is not preprocessed to %s", c.File, m[1], m[2]))
		}
	}
	for _, flag := range c.Arguments[1:] {
		if strings.HasPrefix(flag, "-") && !strings.HasPrefix(flag, "-I") && !strings.ContainsAny(flag, " /") {
			if t.flags++; !strings.Contains(flags, flag) {
				t.wrong = append(t.wrong, c.File+" lacks the flag "+flag)
			}
		}
	}
	return nil
}
