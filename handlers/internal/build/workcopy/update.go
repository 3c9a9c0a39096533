package workcopy

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"forgemcp.example/forgemcp/handlers/internal/build/mirror"
	"forgemcp.example/forgemcp/handlers/internal/freshness"
	"forgemcp.example/forgemcp/runtime/hostfs"
)

// An update is one run of [Copy.Update].
type update struct {
	*Copy
	root    *os.Root
	present map[string]stamp
	// products are the entries that the build has written, and of which the user has or had one too.
	// Each is true for a program or a library.
	products map[string]bool
	// keepsTimes is set for a first copy. Later ones are new files to the build tool.
	keepsTimes bool
	isSecret   func(string) bool
}

// Update makes the copy equal to the checkout, but for what the copy's own builds have written.
func (c *Copy) Update(ctx context.Context) error {
	root, err := os.OpenRoot(c.Dir)
	if err != nil {
		return err
	}
	defer root.Close()
	stored := readRecord(c.Dir)
	c.listing, c.record = c.list(), maps.Clone(stored)
	u := &update{Copy: c, root: root, present: c.survey(), isSecret: c.Files.SecretCheck()}
	if hostfs.HasEntry(filepath.Join(c.Dir, buildingFile)) {
		c.record.adopt(u.present)
		if err := c.record.storeUnless(stored, c.Dir); err != nil {
			return err
		}
		stored = maps.Clone(c.record)
		if err := root.Remove(buildingFile); err != nil {
			return err
		}
	}
	if u.findProducts(ctx); u.mustStartOver() {
		if err := root.RemoveAll(filesDir); err != nil {
			return err
		}
		c.record, u.present, u.products, stored = record{}, nil, nil, nil
	}
	u.keepsTimes = len(u.present) == 0
	u.removeUnwanted()
	for _, name := range slices.Sorted(maps.Keys(c.listing.items)) {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := u.refresh(name, c.listing.items[name]); err != nil {
			return err
		}
	}
	if err := c.record.storeUnless(stored, c.Dir); err != nil {
		return err
	}
	err = root.WriteFile(buildingFile, nil, 0o666)
	c.building = err == nil
	return err
}

// removeUnwanted removes what tests have made, and what the user no longer has.
func (u *update) removeUnwanted() {
	isKept := func(name string) bool {
		h := u.record[name]
		return u.listing.items[name].kind != 0 || u.present[name] != 0 && h.Built && (h.Origin == 0 || u.isProduct(name))
	}
	for _, name := range slices.Backward(slices.Sorted(maps.Keys(u.present))) {
		if !isKept(name) {
			_ = u.root.Remove(name) // A folder stays while it holds something that is kept.
		}
	}
	maps.DeleteFunc(u.record, func(name string, _ history) bool { return !isKept(name) })
}

// refresh writes an item, unless the copy has it as it was written or as a build left it.
func (u *update) refresh(name string, it item) error {
	h, now, origin := u.record[name], u.present[name], it.stamp()
	if h.Twin == now && (h.Origin == origin || u.isProduct(name) && now != 0) {
		h.Origin = origin
		u.record[name] = h
		return nil
	}
	if it.kind != folder || now != anyFolder {
		if err := u.write(name, it); err != nil {
			return err
		}
	}
	h = history{Origin: origin}
	if info, err := u.root.Lstat(name); err == nil {
		h.Twin = stampOf(filepath.Join(u.Dir, name), info)
	} else {
		h.Origin = 0 // The next update tries again.
	}
	u.record[name] = h
	return nil
}

func (u *update) write(name string, it item) error {
	if u.present[name] != 0 {
		if err := u.root.RemoveAll(name); err != nil {
			return err
		}
	}
	if it.kind == folder {
		return u.root.MkdirAll(name, 0o777)
	}
	if parent := filepath.Dir(name); u.record[parent].Twin != anyFolder { // A build has removed it.
		if err := u.root.MkdirAll(parent, 0o777); err != nil {
			return err
		}
	}
	switch {
	case it.kind == written:
		return mirror.Write(u.root, name, strings.NewReader(it.text), 0o666, time.Time{})
	case it.kind == link:
		return u.link(name, it.text)
	case it.state != 0 && (u.Files.Conceals(filepath.ToSlash(it.from)) || u.isSecret(filepath.ToSlash(it.from))):
		return u.link(name, it.from) // No tool may copy it, and yet a build or a test may read it.
	}
	freshness.AwaitTick(hostfs.ChangeTime(it.from, it.info))
	from, err := os.Open(it.from)
	if hostfs.IsMissing(err) {
		return nil
	} else if err != nil {
		return u.link(name, it.from) // Whatever needs it fails as it does for the user.
	}
	defer from.Close()
	var modified time.Time
	if u.keepsTimes || it.state == 0 {
		modified = it.info.ModTime()
	}
	return mirror.Write(u.root, name, from, it.info.Mode(), modified)
}

func (u *update) link(name, target string) error {
	if err := u.root.Symlink(target, name); runtime.GOOS != "windows" { // There, few users may make links.
		return err
	}
	return nil
}
