package meson

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/handlers/internal/build/treefile"
	"forgemcp.example/forgemcp/runtime/buildtree"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/lazy"
	"forgemcp.example/forgemcp/runtime/proc"
)

// A variant is what a tree with more flags remembers of where it comes from.
type variant struct {
	build.Variant
	base *Tree
	// settings set the tree up like base. They are nil until it is first prepared.
	settings *settings
}

// Variant implements [build.Varier].
func (t *Tree) Variant(v build.Variant) (build.Tree, error) {
	if t.variant == nil && buildtree.IsOwn(t.Dir) {
		return nil, fault.New(errcode.InvalidArguments, "%s is itself a tree with added flags", t.RelDir).
			WithHint("pass the ordinary tree, whose settings are to be copied, as binary_dir")
	}
	if v.BaseNamed && t.model == nil {
		return nil, t.notConfigured("is not a build tree, so it has no settings to copy")
	}
	if err := cmp.Or(t.checkOwner(), t.checkConfiguration(v.Options)); err != nil {
		return nil, err
	}
	system := t.system
	if v.Elsewhere != nil {
		system = New(v.Elsewhere.Host)
	}
	folders, err := system.Folders(build.Selection{SourceDir: t.RelSource, BinaryDir: v.Dir(t.RelDir)})
	if err != nil {
		return nil, err
	}
	twin := &Tree{system: system, Folders: folders, configuration: t.configuration}
	twin.variant = &variant{Variant: v, base: t}
	twin.load()
	return twin, nil
}

// prepareVariant sets the tree up like its base, and then adds the flags. Only a tree
// that is set up knows its languages, and the flags that the project gives them by default.
func (t *Tree) prepareVariant(ctx context.Context) (*build.Result, error) {
	v := t.variant
	if v.settings == nil {
		s := v.base.settingsToCopy()
		if v.Elsewhere != nil {
			t.moveSettings(s)
		}
		maps.Copy(s.options, v.Options)
		if err := t.startOverUnless(s); err != nil {
			return nil, err
		}
		v.settings = &s
	}
	var s settings
	if !hasSettings(t.Dir) {
		s = *v.settings
	}
	first, err := t.prepare(ctx, s)
	if err != nil || first != nil && !first.Passed {
		return first, err
	}
	second, err := t.prepare(ctx, settings{options: t.flagOptions()})
	return cmp.Or(second, first), err
}

// startOverUnless empties a variant's folder unless it was made with these settings,
// since Meson cannot forget an option or change a compiler.
func (t *Tree) startOverUnless(s settings) error {
	v := t.variant
	digest := fmt.Sprintf("%x\n", sha256.Sum256(fmt.Appendf(nil, "%q %q %q %q %q %q %q %q", s.options, s.machineFiles,
		s.env, v.CompileFlags, v.LinkFlags, cmp.Or(t.configuration, t.system.Configuration), t.Source, t.Dir)))
	return build.UseOwnFolder(t.Folders, digest, false)
}

// moveSettings fits the base's settings to other sources. Meson refuses an option that those do not declare.
func (t *Tree) moveSettings(s settings) {
	v := t.variant
	var declared []byte
	for _, name := range []string{"meson.options", "meson_options.txt"} {
		text, _ := treefile.Read(filepath.Join(t.Source, name)) // A project needs neither.
		declared = append(declared, text...)
	}
	for name, value := range s.options {
		s.options[name] = v.Elsewhere.Move(value)
		if v.base.option(name).Section == "user" && !strings.Contains(name, ":") &&
			!strings.Contains(string(declared), "'"+name+"'") {
			delete(s.options, name)
		}
	}
}

// settingsToCopy returns what sets another tree up like this one.
func (t *Tree) settingsToCopy() settings {
	s := t.given()
	// These may have come from the environment in which the tree was set up.
	for _, name := range []string{
		"c_args", "cpp_args", "c_link_args", "cpp_link_args", "pkg_config_path", "cmake_prefix_path",
	} {
		if items := t.option(name).list(); len(items) > 0 {
			s.options[name] = listText(items)
		}
	}
	if set, err := t.targets(); err == nil && len(s.machineFiles["cross_file"]) == 0 {
		for _, pair := range [][2]string{{"CC", "c"}, {"CXX", "cpp"}} {
			if command := set.compilers[pair[1]]; len(command) > 0 {
				s.env = append(s.env, pair[0]+"="+shellquote.Join(command...))
			}
		}
	}
	return s
}

// flagOptions returns the options that give a variant the flags which it still lacks.
func (t *Tree) flagOptions() map[string]string {
	v, options := t.variant, map[string]string{}
	for _, language := range []string{"c", "cpp"} {
		for suffix, flags := range map[string][]string{"_args": v.CompileFlags, "_link_args": v.LinkFlags} {
			o := t.option(language + suffix)
			have := o.list()
			if o.Name != "" && !slices.Equal(have[max(0, len(have)-len(flags)):], flags) {
				options[o.Name] = listText(slices.Concat(have, flags))
			}
		}
	}
	for _, flag := range v.CompileFlags {
		names, ok := strings.CutPrefix(flag, "-fsanitize=")
		o := t.option("b_sanitize")
		if !ok || o.Name == "" {
			continue
		}
		// Projects look at this option, and the base's may not go with these sanitizers.
		if options["b_sanitize"] = names; o.Type == "combo" && !slices.Contains(o.Choices, names) {
			options["b_sanitize"] = "none"
		}
		// Clang leaves the sanitizers' symbols undefined in a shared library.
		if t.option("b_lundef").Name != "" {
			options["b_lundef"] = "false"
		}
	}
	return options
}

// A compiler is what Meson's log says of one.
type compiler struct{ id, version string }

var compilerLine = lazy.Regexp(`(?m)^(?:[^|\n]+\| )?(C|C\+\+) compiler for the host machine: .+? \(([\w-]+) ([\d.]+)`)

// compilers returns those of C and C++, by language. Before version 1.2, only the log names them.
func (t *Tree) compilers() map[string]compiler {
	found := map[string]compiler{}
	for _, match := range compilerLine.Get().FindAllStringSubmatch(t.log(), -1) {
		found[match[1]] = compiler{match[2], match[3]}
	}
	return found
}

// log returns that of the last set-up. It holds the environment, so it is never shown.
func (t *Tree) log() string {
	text, _ := treefile.Read(filepath.Join(t.Dir, "meson-logs", "meson-log.txt"))
	return string(text)
}

// Compiler implements [build.Varier].
func (t *Tree) Compiler() build.Compiler {
	compilers := t.compilers()
	c := cmp.Or(compilers["C++"], compilers["C"])
	family := map[string]string{"gcc": "GNU", "clang": "Clang", "intel-llvm": "IntelLLVM", "msvc": "MSVC"}[c.id]
	return build.Compiler{
		Family: cmp.Or(family, c.id), Version: c.version, Path: t.compilerPath(), CXX: compilers["C++"].id != "",
	}
}

// compilerPath returns the last program in the compiler's command, which may start with a launcher such as ccache.
func (t *Tree) compilerPath() (path string) {
	set, err := t.targets()
	if err != nil {
		return ""
	}
	for _, word := range slices.Concat(set.compilers["c"], set.compilers["cpp"]) {
		if program, found := proc.LookPath(word, t.Dir, t.system.Runner.Env()); found {
			path = program
		}
	}
	return path
}

// CompileFlags implements [build.Varier].
func (t *Tree) CompileFlags(name string) ([][]string, error) {
	found, err := t.named(name)
	if err != nil {
		return nil, err
	}
	return found[0].flags, nil
}
