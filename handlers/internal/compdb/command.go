package compdb

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/runtime/hostfs"
)

// A Command is how Clang's tools read one file.
type Command struct {
	Directory string
	// Arguments is a whole command line, whose last word is the file.
	Arguments []string
	// Lead and Tail go before and after the file's own text when it is included
	// inside braces, as in a namespace, a class or an initializer. Lead is whole
	// lines. Diagnostics and symbols in either are not the file's.
	Lead, Tail string
	// Substitutes maps files to the ones that are read in their place. Arguments says so
	// too, but clang-tidy ignores that, and has to be given their Overlay.
	Substitutes map[string]string
	// Doubt says why the result cannot be trusted, and what to do. It is usually empty.
	Doubt string
}

// Command returns how to read a file as part of a unit. The file is the unit's
// main file, or one that the unit reads. The result changes with the files that
// the unit reads before this one, so it should be asked for again after Update.
func (p *Project) Command(file string, u *Unit) Command { return p.PassCommand(file, u, Pass{}) }

// PassCommand is Command for one of the file's Passes.
func (p *Project) PassCommand(file string, u *Unit, pass Pass) Command {
	p.mu.Lock()
	defer p.mu.Unlock()
	target := p.disk.file(p.disk.target(file))
	isMain := target.path == p.disk.target(u.File) && pass.skip == 0
	var r *preprocessor
	if !isMain {
		r = p.preprocessPast(u, target, pass.skip, false)
		if own := p.own(file); r.found == nil && len(own) > 0 {
			u, isMain = own[0], true // it is a module that the unit imports
		} else if r.found == nil {
			r = p.preprocessPast(u, target, pass.skip, true)
		}
	}
	c := Command{Directory: u.Directory, Doubt: p.guessDoubt(u)}
	forced, err := p.forcedHeaders(u.flags)
	// A warning stops the build only in a file that the build reads, and not as a system header.
	strict := isMain && !u.guessed
	var overlay string
	if !isMain && r.found == nil {
		c.Doubt = cmp.Or(c.Doubt, "the build does not read this file, since #if leaves out every #include of it; "+
			"configure with the options or for the platform that it needs")
	} else if !isMain && err == nil {
		x := r.prefix()
		forced = append(forced[:r.found.forced], x.headers...)
		if c.Substitutes = x.substitutes(); c.Substitutes != nil {
			text := Overlay(c.Substitutes)
			overlay = x.write(digest(text), "overlay.json", text)
		}
		c.Lead, c.Tail, err = x.lead, x.tail, x.err
		if c.Tail != "" {
			c.Tail = "\n" + c.Tail
		}
		strict = !u.guessed && !r.found.system
	}
	if err != nil {
		c.Doubt = "what the build reads before this file could not be prepared (" +
			hostfs.Cause(err).Error() + "); call again"
	}

	arguments, doubt := p.arguments(u.flags, strict)
	c.Doubt = cmp.Or(c.Doubt, doubt, p.moduleDoubt(u), p.generatedDoubt(u))
	if overlay != "" {
		arguments = append(arguments, "-Xclang", "-ivfsoverlay", "-Xclang", overlay)
	}
	for _, header := range forced {
		// Passed straight to the front end, it is read as text, and no precompiled form is looked for.
		arguments = append(arguments, "-Xclang", "-include", "-Xclang", header)
	}
	c.Arguments = append(arguments, u.flags.inputArguments(file, isMain && (!u.guessed || languageOfName(file) != ""))...)
	return c
}

// Built reports whether a unit's object is newer than all its inputs. Its compiler
// then accepted the code, so a warning of Clang's is no error there, even under -Werror.
func (p *Project) Built(u *Unit) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	object := stampOf(u.object)
	return object.exists && !slices.ContainsFunc(closure(p.rootsOf(u)), func(n *node) bool {
		return n.file.stamp.modified >= object.modified
	})
}

func (p *Project) guessDoubt(u *Unit) string {
	switch {
	case !u.guessed:
		return ""
	case len(p.units) == 0:
		return "there is no compilation database, so its flags are guessed; " +
			"call project__build, or have the project's build write " + FileName
	}
	return "no source of the build reads this file, so its flags are guessed; add it to the build, or include it"
}

// inputArguments end a command: they give the language and the file.
func (f *flagSet) inputArguments(file string, compiled bool) []string {
	language := f.language
	var arguments []string
	if !compiled {
		if languageOfName(file) != langModule && language == langModule {
			language = langCXX
		}
		if languageOfName(file) == "" && language != langCUDA && language != "hip" {
			language += "-header"
		}
		// What the rest of the unit would use looks unused in a file that is read alone.
		arguments = []string{
			"-Wno-unused-function", "-Wno-unused-const-variable", "-Wno-unused-macros", "-Wno-undefined-inline",
			"-Wno-undefined-internal", "-Wno-pragma-once-outside-header", "-Wno-pragma-system-header-outside-header",
			"-Wno-include-next-outside-header", "-Wno-unneeded-internal-declaration", "-Wno-empty-translation-unit",
			"-Wno-pragma-pack",
		}
	}
	switch {
	case f.msvc && f.isC():
		return append(arguments, "/TC", "/c", "--", file)
	case f.msvc:
		return append(arguments, "/TP", "/c", "--", file)
	}
	return append(arguments, "-x", language, "-c", file)
}

// forcedHeaders returns the files to include before the main file.
func (p *Project) forcedHeaders(f *flagSet) (headers []string, err error) {
	names, found := p.forcedIncludes(f)
	for i, at := range found {
		header := cmp.Or(at.path, names[i])
		if at.path != "" && isPrecompiledStub(at.path) {
			text := withoutSystemPragma((&snapshot{path: at.path}).read())
			if header, err = p.writeScratch(digest(text), filepath.Base(at.path), text); err != nil {
				return nil, err
			}
		}
		headers = append(headers, header)
	}
	return headers, nil
}

// withoutSystemPragma rewrites CMake's list of precompiled headers. That marks them all
// as system headers, in which clangd will not rename; only their silence is kept.
func withoutSystemPragma(text string) string {
	kept := slices.DeleteFunc(slices.Collect(strings.Lines(text)), func(line string) bool {
		return strings.HasPrefix(line, "#pragma") && strings.Contains(line, "system_header")
	})
	return "#pragma clang diagnostic push\n#pragma clang diagnostic ignored \"-Weverything\"\n" +
		strings.Join(kept, "") + "\n#pragma clang diagnostic pop\n"
}
