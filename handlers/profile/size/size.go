// Package size answers profile__size: it builds a target, now and perhaps at a revision, and ranks what is in it.
//
// A function's size includes its cold parts and clones. Without debug information, a symbol gets a line only if one
// definition in the sources fits it.
package size

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/gen/wire"
	"forgemcp.example/forgemcp/handlers/internal/binsize"
	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/handlers/internal/remedy"
	"forgemcp.example/forgemcp/runtime/bound"
	"forgemcp.example/forgemcp/runtime/workfs/place"
)

// Measure builds the target in the current tree, so that the sizes are those of what the user ships from it.
func Measure(ctx context.Context, builds *build.Workspace, in api.ProfileSizeInput) (api.ProfileSizeOutput, error) {
	var commit string
	if in.Since != "" {
		var err error
		if commit, err = builds.Git.Commit(ctx, in.Since); err != nil {
			return api.ProfileSizeOutput{}, err
		}
	}
	now, err := open(ctx, builds, in.Target)
	if err != nil {
		return api.ProfileSizeOutput{}, err
	}
	defer now.release()
	out := api.ProfileSizeOutput{
		Status: wire.StatusPassed, Path: builds.Display(now.path), Configuration: now.configuration,
		FileBytes: now.FileBytes, TextBytes: now.Text, DataBytes: now.Data, BssBytes: now.BSS,
		DebugBytes: now.DebugBytes,
		Warnings:   now.warnings,
	}
	symbols := now.Symbols(in.Filter)
	if len(symbols) == 0 && in.Filter != "" {
		out.Warnings = append(out.Warnings, "no symbol has the filter's text; it may be inlined or unused")
	}
	var before *binsize.Binary
	var changes []change
	if commit != "" {
		var warnings []string
		if before, warnings, err = measureAt(ctx, builds, commit, now); err != nil {
			return api.ProfileSizeOutput{}, err
		}
		changes = compare(before.Symbols(in.Filter), symbols)
		out.Since, out.Change = commit[:12], new(now.Loaded()-before.Loaded())
		out.Warnings = append(out.Warnings, warnings...)
	}
	out.Sections = listSections(now.Binary, before)

	omitted := map[string]int{"symbols": len(symbols) - limit.SizedSymbols,
		"changes": len(changes) - limit.SizedSymbols}
	if maps.DeleteFunc(omitted, func(_ string, n int) bool { return n <= 0 }); len(omitted) > 0 {
		hint := fmt.Sprintf("give filter; a larger max_bytes lists at most %d", limit.SizedSymbols)
		out.Truncated = &wire.Truncation{Omitted: omitted, Hint: hint}
	}
	symbols, changes = symbols[:min(len(symbols), limit.SizedSymbols)], changes[:min(len(changes), limit.SizedSymbols)]
	listed := slices.Clone(symbols)
	for _, c := range changes {
		if c.Bytes > 0 && !slices.Contains(listed, c.Symbol) {
			listed = append(listed, c.Symbol)
		}
	}
	remedy.Locate(ctx, now.project, now.Binary, listed, now.target)
	locator := place.NewLocator(builds.FS)
	for _, s := range symbols {
		out.Symbols = append(out.Symbols, describe(s, 0, locator))
	}
	for _, c := range changes {
		out.Changes = append(out.Changes, describe(c.Symbol, c.by, locator))
	}
	return out, ctx.Err()
}

func describe(s *binsize.Symbol, change int, locator *place.Locator) api.SizedSymbol {
	described := api.SizedSymbol{
		Name: bound.Text(s.Name, limit.SymbolName), Bytes: s.Bytes, Change: change, Instances: s.Instances,
	}
	if s.Section.Name != ".text" {
		described.Section = s.Section.Name
	}
	if at := locator.At(s.Path, 0, 0); at.Path != "" && !at.External {
		described.Path, described.Line = at.Path, s.Line
	}
	return described
}

// A change is a symbol as it is now, and the bytes that it has gained.
type change struct {
	*binsize.Symbol
	by int
}

// compare returns the symbols whose size differs, the greatest difference first.
func compare(before, now []*binsize.Symbol) (changes []change) {
	gone := map[string]*binsize.Symbol{}
	for _, s := range before {
		gone[s.Key] = s
	}
	for _, s := range now {
		c := change{s, s.Bytes}
		if old := gone[s.Key]; old != nil {
			c.by -= old.Bytes
			delete(gone, s.Key)
		}
		if c.by != 0 {
			changes = append(changes, c)
		}
	}
	for _, s := range gone {
		changes = append(changes, change{&binsize.Symbol{Name: s.Name, Key: s.Key, Section: s.Section}, -s.Bytes})
	}
	slices.SortFunc(changes, func(a, b change) int {
		return cmp.Or(cmp.Compare(max(b.by, -b.by), max(a.by, -a.by)), cmp.Compare(a.Key, b.Key))
	})
	return changes
}

// listSections sums the sections that are small, and have changed little since before, which may be nil.
func listSections(now, before *binsize.Binary) (listed []api.SizedSection) {
	var all []api.SizedSection
	for _, s := range now.Sections {
		section := api.SizedSection{Name: s.Name, Bytes: s.Bytes}
		// A section of tables for the loader or the unwinder is not expected to have symbols.
		if s.Unnamed*10 >= s.Bytes && (s.Unnamed < s.Bytes || isUsual(s.Name)) && !now.Stripped {
			section.UnnamedBytes = s.Unnamed
		}
		if before != nil {
			section.Change = s.Bytes
		}
		all = append(all, section)
	}
	moved := 0
	if before != nil {
		for _, s := range before.Sections {
			i := slices.IndexFunc(all, func(section api.SizedSection) bool { return section.Name == s.Name })
			if i < 0 {
				i, all = len(all), append(all, api.SizedSection{Name: s.Name})
			}
			all[i].Change -= s.Bytes
		}
		for _, s := range all {
			moved += max(s.Change, -s.Change)
		}
	}
	const alwaysListed, smallShare = 4, 25
	var others []api.SizedSection
	for i, s := range all {
		if i < alwaysListed || isUsual(s.Name) || s.Bytes*smallShare > now.Loaded() ||
			max(s.Change, -s.Change)*smallShare > moved {
			listed = append(listed, s)
		} else {
			others = append(others, s)
		}
	}
	if len(others) < 3 {
		return append(listed, others...)
	}
	sum := api.SizedSection{Name: fmt.Sprintf("(%d others)", len(others))}
	for _, s := range others {
		sum.Bytes, sum.Change = sum.Bytes+s.Bytes, sum.Change+s.Change
	}
	return append(listed, sum)
}

func isUsual(section string) bool {
	return slices.Contains([]string{".text", ".rodata", ".data", ".bss"}, section)
}
