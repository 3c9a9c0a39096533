package workcopy

import (
	"bytes"
	"context"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"

	"forgemcp.example/forgemcp/handlers/internal/build/mirror"
	"forgemcp.example/forgemcp/handlers/internal/build/treefile"
	"forgemcp.example/forgemcp/runtime/workfs"
)

// This file decides about the entries that both the user and the copy's own build have written.

// overbuilt returns those entries, keyed by their paths in the checkout.
func (u *update) overbuilt() map[string]string {
	names, top := map[string]string{}, u.nameOf(u.Checkout)
	for name, h := range u.record {
		if _, wanted := u.listing.items[name]; !h.Built || h.Twin == anyFolder || h.Origin == 0 && !wanted {
			continue
		}
		rel, err := filepath.Rel(top, name)
		if rel = filepath.ToSlash(rel); err == nil && filepath.IsLocal(rel) && !workfs.IsReserved(rel) {
			names[rel] = name
		}
	}
	return names
}

// findProducts looks for the files that both builds write. The user's must not replace the copy's,
// since a program has other flags, and a generated header may name the other build tree.
func (u *update) findProducts(ctx context.Context) {
	u.products = map[string]bool{}
	names := u.overbuilt()
	maps.DeleteFunc(names, func(rel, _ string) bool { return u.listing.tracks(filepath.Join(u.Checkout, rel)) })
	if len(names) == 0 {
		return
	}
	// Without git's answer, only programs and libraries count.
	ignored, _ := u.Git.MatchingIgnoreRules(ctx, u.Checkout, slices.Collect(maps.Keys(names))...)
	for _, rel := range ignored {
		u.products[names[rel]] = false
	}
	for _, name := range names {
		info, err := u.root.Lstat(name)
		if err == nil && mirror.IsUntrackedBinary(u.Files, filepath.Join(u.Dir, name), fs.FileInfoToDirEntry(info)) {
			u.products[name] = true
		}
	}
}

func (u *update) isProduct(name string) bool {
	_, found := u.products[name]
	return found
}

// mustStartOver reports whether only a new build can show what becomes of a file that a build has written.
func (u *update) mustStartOver() bool {
	hasChanged := func(name string) bool {
		it := u.listing.items[name]
		return it.state != 0 && u.record[name].Origin != it.stamp()
	}
	// The user may have edited a file that the build writes only if it is missing.
	for name, isBinary := range u.products {
		if !isBinary && hasChanged(name) && !isSameText(u.listing.items[name].from, filepath.Join(u.Dir, name)) {
			return true
		}
	}
	// The scripts may no longer write over a source.
	isSource := func(name string) bool { return !u.isProduct(name) }
	return slices.ContainsFunc(slices.Collect(maps.Values(u.overbuilt())), isSource) &&
		slices.ContainsFunc(slices.Collect(maps.Keys(u.listing.items)), func(name string) bool {
			return u.DescribesBuild(filepath.Base(name)) && hasChanged(name)
		})
}

func isSameText(a, b string) bool {
	first, errA := treefile.Read(a)
	second, errB := treefile.Read(b)
	return errA == nil && errB == nil && bytes.Equal(first, second)
}
