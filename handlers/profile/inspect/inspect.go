// Package inspect answers profile__inspect. It runs the build's own compiler on one source, with that
// source's flags, into a scratch folder. A header is seen through a source that includes it.
package inspect

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/gen/wire"
	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/handlers/internal/build/treefile"
	"forgemcp.example/forgemcp/handlers/internal/compdb"
	"forgemcp.example/forgemcp/handlers/internal/printed"
	"forgemcp.example/forgemcp/runtime/bound"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/hostfs"
	"forgemcp.example/forgemcp/runtime/textpos"
	"forgemcp.example/forgemcp/runtime/workfs/place"
)

// An inspection is one call.
type inspection struct {
	api.ProfileInspectInput
	lease   *build.Lease
	locator *place.Locator
	// file is absolute, and rel starts at the workspace.
	file, rel string
	document  *textpos.Document
	scratch   string

	project *compdb.Project
	// units are the compilations that may read the file, the best first. unit is the one in use.
	units []*compdb.Unit
	unit  *compdb.Unit
	compdb.Invocation
	// built means that this call has run the build.
	built bool
	// realPaths remembers what the compiler's paths lead to.
	realPaths func(string) string
}

// Show serves the call.
func Show(
	ctx context.Context, builds *build.Workspace, in api.ProfileInspectInput,
) (out api.ProfileInspectOutput, err error) {
	c, err := begin(ctx, builds, in)
	if err != nil {
		return out, err
	}
	defer c.lease.Release()
	if c.scratch, err = os.MkdirTemp("", "forgemcp-inspect-"); err != nil {
		return out, err
	}
	defer os.RemoveAll(c.scratch)
	if err := c.use(ctx, c.units[0]); err != nil {
		return out, err
	}
	show := map[string]func(context.Context) (string, error){
		"assembly": c.assembly, "preprocessed": c.preprocessed, "flags": c.flags, "layout": c.layout,
	}
	text, err := show[in.Show](ctx)
	if err != nil {
		return out, err
	}
	c.warnOfOtherFlags()
	out = api.ProfileInspectOutput{
		Status: wire.StatusPassed, Compiler: c.summary(), Warnings: c.lease.Warnings(),
		Text: builds.FS.Scrub(strings.TrimRight(text, "\n")),
	}
	if !c.isFile(c.unit.File) {
		out.Source = builds.Display(c.unit.File)
	}
	return out, nil
}

// begin checks the call, and finds the compilations that read its file. The caller releases the lease.
func begin(ctx context.Context, builds *build.Workspace, in api.ProfileInspectInput) (*inspection, error) {
	file, err := builds.FS.Read(in.Path)
	if err != nil {
		return nil, err
	}
	c := &inspection{
		ProfileInspectInput: in, locator: place.NewLocator(builds.FS), document: file.Document,
		realPaths: treefile.RealPaths(),
	}
	c.Symbol = strings.TrimPrefix(strings.TrimSpace(in.Symbol), "::")
	if c.rel, err = builds.FS.Resolve(in.Path); err != nil {
		return nil, err
	}
	if c.file = builds.FS.Abs(c.rel); in.Line > c.document.LineCount() {
		return nil, fault.New(errcode.InvalidArguments, "%s has only %d lines", c.rel, c.document.LineCount()).
			WithHint("lines start at 1")
	}
	database, err := builds.PrepareDatabase(ctx)
	if err != nil {
		return nil, err
	}
	if database.Dir == "" {
		return nil, fault.New(errcode.Unsupported, "there is no %s, so the file's flags are not known",
			compdb.FileName).
			WithHint("have the build write one, as CMake does with Ninja or Make, or as `bear -- COMMAND` does")
	}
	if c.lease, err = builds.Take(ctx, build.Selection{Purpose: build.ForBuilding}); err != nil {
		return nil, err
	}
	c.lease.Warn(database.Stale)
	c.built = c.lease.Tree.Info().DescribedByBuild && !database.Foreign
	if err := c.findUnits(ctx, database); err != nil {
		c.lease.Release()
		return nil, err
	}
	return c, nil
}

func (c *inspection) findUnits(ctx context.Context, database build.Database) (err error) {
	c.project, err = compdb.Open(ctx, compdb.Options{
		Root: c.lease.FS.Root(), Dir: database.Dir, Configuration: database.Configuration,
	})
	if ctx.Err() != nil {
		return ctx.Err()
	} else if err != nil {
		return badDatabase(err)
	}
	if c.units = c.project.Own(c.file); len(c.units) == 0 {
		c.units = c.project.Readers(c.file)
	}
	if len(c.units) == 0 {
		return fault.New(errcode.InvalidArguments, "no source of the build reads %s, so it has no flags", c.rel).
			WithHint("add it to a target or include it; with Make, first build its target with project__build")
	}
	if c.Target == "" {
		return nil
	}
	target, err := c.lease.Tree.Target(c.Target)
	if err != nil {
		return err
	}
	if c.units = unitsOf(target, c.units); len(c.units) == 0 {
		return fault.New(errcode.InvalidArguments, "no source of the target %.200q reads %s", c.Target, c.rel).
			WithHint("leave target out, or name the library that has the file")
	}
	return nil
}

func badDatabase(err error) error {
	return fault.New(errcode.NotConfigured, "%s cannot be read: %v", compdb.FileName, err).
		WithHint("project__build writes it again")
}

// unitsOf returns those of the units that compile a target's sources. If several targets
// have a source, the names that build systems give to objects tell which is this one's.
func unitsOf(target build.Target, units []*compdb.Unit) []*compdb.Unit {
	units = slices.DeleteFunc(slices.Clone(units), func(u *compdb.Unit) bool {
		return !slices.Contains(target.Compiled, u.File)
	})
	marks := []string{"/" + target.Name + ".dir/", "/" + filepath.Base(target.Name) + "-"}
	for _, artifact := range target.Artifacts {
		marks = append(marks, filepath.ToSlash(artifact)+".p/")
	}
	own := slices.DeleteFunc(slices.Clone(units), func(u *compdb.Unit) bool {
		object := filepath.ToSlash(u.Object())
		return !slices.Contains(target.Artifacts, u.Object()) &&
			!slices.ContainsFunc(marks, func(mark string) bool { return strings.Contains(object, mark) })
	})
	if len(own) > 0 {
		return own
	}
	return units
}

// use makes a unit the one that is compiled.
func (c *inspection) use(ctx context.Context, u *compdb.Unit) (err error) {
	c.unit = u
	if c.Invocation, err = c.project.Invocation(ctx, u); err != nil && ctx.Err() == nil {
		return badDatabase(err)
	}
	return err
}

// warnOfOtherFlags says if the answer is for one of several ways in which the build compiles the source.
func (c *inspection) warnOfOtherFlags() {
	others := slices.DeleteFunc(slices.Clone(c.units), func(u *compdb.Unit) bool {
		return u.File != c.unit.File || u.FlagsID() == c.unit.FlagsID()
	})
	if len(others) > 0 {
		names := c.unitNames(append([]*compdb.Unit{c.unit}, others...))
		c.lease.Warn(fmt.Sprintf("this is for %s; other flags make %s; target chooses", names[0], bound.Few(names[1:])))
	}
}

// unitNames names each of the source's units by the target that chooses it, or else by its object.
func (c *inspection) unitNames(units []*compdb.Unit) (names []string) {
	chosenBy, all := map[*compdb.Unit]string{}, c.project.Own(c.unit.File)
	targets, _ := c.lease.Tree.Targets() // Without them, the objects will do.
	for _, target := range targets {
		if own := unitsOf(target, all); len(own) == 1 {
			chosenBy[own[0]] = cmp.Or(chosenBy[own[0]], target.Name)
		}
	}
	for _, u := range units {
		names = append(names, cmp.Or(chosenBy[u], c.lease.Display(u.Object())))
	}
	return names
}

// summary names the compiler, its level of optimisation and the processor that it was told of.
func (c *inspection) summary() string {
	level, processor := "-O0", ""
	for _, flag := range c.Flags {
		if word := flag[0]; strings.HasPrefix(word, "-O") || c.MSVC && strings.HasPrefix(word, "/O") {
			level = word
		} else if printed.HasAnyPrefix(word, "-march=", "-mcpu=", "--target=") {
			processor = " " + word
		}
	}
	return filepath.Base(c.Compiler) + " " + level + processor
}

// realPath returns the file that the compiler means by a path.
func (c *inspection) realPath(path string) string {
	return c.realPaths(hostfs.Abs(c.unit.Directory, path))
}

// isFile reports whether a path of the compiler's leads to the call's file.
func (c *inspection) isFile(path string) bool {
	return path != "" && c.realPath(path) == c.realPath(c.file)
}

// where returns a place as "path:line".
func (c *inspection) where(path string, line int) string {
	return fmt.Sprint(c.locator.At(c.realPath(path), 0, 0).Path, ":", line)
}

// notFound is the error for a symbol that the compiler's output lacks.
func (c *inspection) notFound(what string, names []string, otherwise string) error {
	slices.Sort(names)
	if near := fault.Nearest(c.Symbol, slices.Compact(names), 5); len(near) > 0 {
		otherwise = "did you mean " + bound.Few(near) + "? If not, " + otherwise
	}
	if c.Symbol == "" {
		return fault.New(errcode.SymbolNotFound, "the compiler makes no %s of %s:%d", what, c.rel, c.Line).
			WithHint("%s", otherwise)
	}
	return fault.New(errcode.SymbolNotFound, "compiling %s gives no %s %.200q", c.lease.Display(c.unit.File), what,
		c.Symbol).
		WithHint("%s", otherwise)
}

// isNamed reports whether a wanted name is one of the spellings, or the end of one after "::". Spaces do not count.
func isNamed(wanted string, spellings ...string) bool {
	wanted = strings.ReplaceAll(wanted, " ", "")
	return slices.ContainsFunc(spellings, func(spelling string) bool {
		return strings.HasSuffix("::"+strings.ReplaceAll(spelling, " ", ""), "::"+wanted)
	})
}
