package inspect

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/handlers/internal/mangled"
	"forgemcp.example/forgemcp/handlers/internal/remedy"
	"forgemcp.example/forgemcp/handlers/profile/inspect/asm"
	"forgemcp.example/forgemcp/runtime/bound"
)

const (
	// mostReaders is how many of the sources that include a header are tried for its code.
	mostReaders = 3
	// mostShown is how many overloads, instances or callers are shown. The rest are named.
	mostShown = 3
	// longListing is the size from which a call for a line gets only the code near that line.
	longListing = 3000
	longestName = 200
)

// assemblyOptions add lines, which never changes the code.
func assemblyOptions() []string { return []string{"-S", "-g2", "-fno-verbose-asm"} }

func (c *inspection) assembly(ctx context.Context) (string, error) {
	listing, err := c.compileToAssembly(ctx)
	if err != nil {
		return "", err
	}
	c.warnOfOptimisation()
	if c.Symbol == "" && c.Line == 0 {
		return c.listFunctions(listing), nil
	}
	written := c.writtenFunctions()
	if own := c.ownCode(listing, written); len(own) > 0 {
		return c.render(listing, own), nil
	}
	// The function is inline or static, and this source has inlined or not used it. Taking its address gets a copy.
	name := c.Symbol
	if len(written) == 1 && !strings.Contains(name, "<") {
		name = written[0].Name
	}
	probe := "__attribute__((used)) static auto const forgemcp_probe = &@;"
	if c.unit.IsC() {
		probe = "__attribute__((used)) static __typeof__(&@) const forgemcp_probe = &@;"
	}
	probed, err := c.compileProbe(ctx, probe, name, assemblyOptions()...)
	if err != nil {
		return "", err
	}
	if withCopy := asm.Parse(string(probed)); len(c.ownCode(withCopy, written)) > 0 {
		note := "; this source emits no copy of it, so one was forced"
		if callers := c.inlinedInto(listing, written); len(callers) > 0 {
			note += "; it is inlined into " + bound.Few(namesOf(callers))
		}
		return note + "\n" + c.render(withCopy, c.ownCode(withCopy, written)), nil
	}
	names := namesOf(listing.Functions)
	for i, u := range c.units[:min(len(c.units), mostReaders)] {
		if i > 0 {
			if err := c.use(ctx, u); err != nil {
				return "", err
			}
			if listing, err = c.compileToAssembly(ctx); err != nil {
				return "", err
			}
		}
		if own := c.ownCode(listing, written); len(own) > 0 {
			return c.render(listing, own), nil
		}
		if callers := c.inlinedInto(listing, written); len(callers) > 0 {
			return "; it is only inlined; these are its instructions in its callers\n" +
				c.renderSome(listing, callers, func(line int) bool { return c.isWanted(line, written) }), nil
		}
	}
	c.unit = c.units[0]
	return "", c.notFound("function", names,
		"give a template with its arguments, or the path of a source that uses it; "+
			"without symbol and line, all are listed")
}

func (c *inspection) compileToAssembly(ctx context.Context) (*asm.File, error) {
	text, err := c.compile(ctx, "", assemblyOptions()...)
	return asm.Parse(string(text)), err
}

func (c *inspection) warnOfOptimisation() {
	if slices.ContainsFunc(c.Flags, func(flag []string) bool { return strings.HasPrefix(flag[0], "-flto") }) {
		c.lease.Warn("this is without -flto; the link may inline more")
	}
	if !c.unit.Optimised() {
		c.lease.Warn("this tree is not optimised; for the code that you ship, " +
			"first call project__build with a new binary_dir and configuration Release")
	}
}

// writtenFunctions returns the definitions in the file's text that the call means.
func (c *inspection) writtenFunctions() []remedy.Function {
	name := c.Symbol
	if !strings.Contains(name, "operator") {
		name, _, _ = strings.Cut(mangled.WithoutArguments(name), "(")
	}
	return slices.DeleteFunc(remedy.Functions(c.document), func(f remedy.Function) bool {
		return c.Symbol != "" && !isNamed(name, f.Name) || c.Line > 0 && (c.Line < f.FirstLine || c.Line > f.LastLine)
	})
}

// isWanted reports whether a line of the file is in one of the definitions, or without any, is the call's.
func (c *inspection) isWanted(line int, written []remedy.Function) bool {
	if len(written) == 0 {
		return line > 0 && line == c.Line
	}
	return slices.ContainsFunc(written, func(f remedy.Function) bool {
		return f.FirstLine <= line && line <= f.LastLine
	})
}

// ownCode returns the functions that the call means, those of its file first.
func (c *inspection) ownCode(listing *asm.File, written []remedy.Function) (own []*asm.Function) {
	var elsewhere, atLine []*asm.Function
	for _, f := range listing.Functions {
		name := mangled.Parse(f.Symbol)
		isExact := f.Symbol == c.Symbol || f.Symbol == listing.Aliases[c.Symbol]
		if c.Symbol != "" && !isExact && !isNamed(c.Symbol, name.Plain, name.Template, name.Full) {
			continue
		}
		hasLine := c.Line > 0 && c.hasCode(f, func(line int) bool { return line == c.Line })
		switch inFile := c.isFile(f.Start.Path); {
		case !inFile && c.Line == 0 && len(written) == 0:
			elsewhere = append(elsewhere, f)
		case !inFile:
		case c.Line == 0 || c.isWanted(f.Start.Line, written) || len(written) == 0 && hasLine:
			if own = append(own, f); hasLine {
				atLine = append(atLine, f)
			}
		}
	}
	// A lambda's lines are inside those of another function.
	if len(atLine) > 0 {
		return atLine
	}
	if len(own) > 0 {
		return own
	}
	return elsewhere
}

func (c *inspection) hasCode(f *asm.Function, wanted func(line int) bool) bool {
	return slices.ContainsFunc(f.Lines, func(l asm.Line) bool { return wanted(l.At.Line) && c.isFile(l.At.Path) })
}

// inlinedInto returns the functions that have code from the definitions.
func (c *inspection) inlinedInto(listing *asm.File, written []remedy.Function) []*asm.Function {
	// Lines cannot tell one instance of a template from another, nor which overload has a signature.
	if !strings.Contains(c.Symbol, "operator") &&
		(strings.Contains(c.Symbol, "<") || strings.Contains(c.Symbol, "(") && len(written) > 1) {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(listing.Functions), func(f *asm.Function) bool {
		return !c.hasCode(f, func(line int) bool { return c.isWanted(line, written) })
	})
}

func (c *inspection) render(listing *asm.File, functions []*asm.Function) string {
	const near = 2
	text := c.renderSome(listing, functions, nil)
	isNear := func(line int) bool { return line >= c.Line-near && line <= c.Line+near }
	if c.Line == 0 || len(text) < longListing || !c.hasCode(functions[0], isNear) {
		return text
	}
	return fmt.Sprintf("; only the code near line %d; symbol without line gives all\n", c.Line) +
		c.renderSome(listing, functions, isNear)
}

// renderSome shows the instructions of some lines of the file, or with a nil wanted, all.
func (c *inspection) renderSome(listing *asm.File, functions []*asm.Function, wanted func(line int) bool) string {
	var out strings.Builder
	if len(functions) > mostShown {
		fmt.Fprintf(&out, "; %d more match, such as %s\n", len(functions)-mostShown,
			bound.Few(namesOf(functions[mostShown:])))
	}
	for _, f := range functions[:min(len(functions), mostShown)] {
		view := asm.View{Comment: c.commenter()}
		if wanted != nil {
			// Code from other files goes with the last line of this one, from which it was most likely inlined.
			keeping := false
			view.Keep = func(at asm.Place) bool {
				if at.Line > 0 && c.isFile(at.Path) {
					keeping = wanted(at.Line)
				} else if at.Line > 0 && at.Path == f.Start.Path {
					keeping = false
				}
				return keeping
			}
		}
		fmt.Fprintf(&out, "%s: %s\n%s\n", title(f), bound.Count(f.Instructions, "instruction"), listing.Render(f, view))
	}
	return out.String()
}

// commenter quotes each of the workspace's lines once, and of a library's code only names the file.
func (c *inspection) commenter() func(asm.Place) string {
	const longestQuote = 100
	quoted, last := map[asm.Place]bool{}, ""
	return func(p asm.Place) string {
		at := c.locator.At(c.realPath(p.Path), p.Line, 0)
		comment := fmt.Sprint(at.Path, ":", at.Line)
		if at.External {
			comment = at.Path
		} else if c.isFile(p.Path) {
			comment = fmt.Sprint(at.Line)
		}
		if comment == last {
			return ""
		}
		if last = comment; !quoted[p] && at.Text != "" {
			quoted[p], comment = true, comment+": "+bound.Text(at.Text, longestQuote)
		}
		return comment
	}
}

// listFunctions names those of the file, the longest first.
func (c *inspection) listFunctions(listing *asm.File) string {
	functions := slices.DeleteFunc(listing.Functions, func(f *asm.Function) bool { return !c.isFile(f.Start.Path) })
	if len(functions) == 0 {
		return "no function of the file has code of its own here; symbol or line shows one that is inline"
	}
	slices.SortStableFunc(functions, func(a, b *asm.Function) int {
		return cmp.Compare(b.Instructions, a.Instructions)
	})
	text := "give symbol or line for the code of one of these\ninstructions line function\n"
	for _, f := range functions {
		text += fmt.Sprintln(f.Instructions, f.Start.Line, title(f))
	}
	return text
}

func title(f *asm.Function) string {
	name := mangled.Parse(f.Symbol)
	if name.Clone {
		return bound.Text(name.Full, longestName) + " [clone " + f.Symbol[len(name.Symbol):] + "]"
	}
	return bound.Text(name.Full, longestName)
}

func namesOf(functions []*asm.Function) (names []string) {
	for _, f := range functions {
		names = append(names, bound.Text(mangled.Parse(f.Symbol).Plain, longestName))
	}
	return slices.Compact(names)
}
