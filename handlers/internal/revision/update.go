package revision

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/handlers/internal/build/treefile"
	"forgemcp.example/forgemcp/runtime/hostfs"
	"forgemcp.example/forgemcp/runtime/progress"
	"forgemcp.example/forgemcp/runtime/statefile"
	"forgemcp.example/forgemcp/runtime/workfs"
)

// A wanted file is one that the copy is to hold. Its name starts at the top of the repository.
type wanted struct {
	// origin changes whenever the content does. That of a blob is its mode and hash.
	origin string
	kind   kind
	// repository is the folder, with a slash, of the submodule that has a blob, and commit is that submodule's.
	repository, commit string
	text               []byte
}

type kind int

const (
	blob kind = iota
	working
	given
	// A borrowed file is one of the user's that git ignores.
	borrowed
)

// A written file is one that the copy holds. The zero value is one whose content is not known.
type written struct {
	Origin   string `json:"origin,omitempty"`
	Size     int64  `json:"size,omitempty"`
	Modified int64  `json:"modified,omitempty"`
}

// A manifest lists the files that were put into the copy. All others there are a build's.
type manifest struct {
	Files map[string]written `json:"files"`
	// SetUp is the digest of what the builds in the copy were first configured with.
	SetUp string `json:"set_up"`
}

func (c *Checkout) manifestFile() string { return filepath.Join(c.dir, "manifest.json") }

// Update makes the checkout hold the sources, and replaces Builds. It writes only the files that
// differ, so the next build is incremental. No tree of the checkout may be in use.
func (c *Checkout) Update(ctx context.Context, sources Sources) error {
	progress.Report(ctx, "checking out", 0, 0)
	c.Lacking = nil
	want, err := c.plan(ctx, sources)
	if err != nil {
		return err
	}
	var m manifest
	if treefile.ReadJSON(c.manifestFile(), &m) != nil || m.Files == nil {
		m = manifest{Files: map[string]written{}} // The empty SetUp has all else removed.
	}
	root, err := os.OpenRoot(c.files)
	if err != nil {
		return err
	}
	defer root.Close()
	changed, err := c.write(ctx, root, want, &m)
	if err != nil {
		return err
	}
	if setUp := c.setUpDigest(want); setUp != m.SetUp {
		if err := c.removeProducts(root, m); err != nil {
			return err
		}
		m.SetUp, changed = setUp, true
	}
	if changed {
		if err := statefile.WriteJSON(c.manifestFile(), m); err != nil {
			return err
		}
	}
	return c.openBuilds()
}

// Clean has the next Update remove all that builds have made.
func (c *Checkout) Clean() error { return os.Remove(c.manifestFile()) }

// plan returns the files that the sources consist of.
func (c *Checkout) plan(ctx context.Context, sources Sources) (map[string]wanted, error) {
	want := map[string]wanted{}
	if err := c.listCommit(ctx, "", sources.Commit, want); err != nil {
		return nil, err
	}
	if err := c.listIgnored(ctx, sources.IgnoredCodeBefore, want); err != nil {
		return nil, err
	}
	for _, rel := range sources.Working {
		name := path.Join(c.prefix, rel)
		delete(want, name)
		if info, err := os.Lstat(filepath.Join(c.top, name)); err == nil && !info.IsDir() {
			_, changed := workfs.FileTimes(filepath.Join(c.top, name))
			want[name] = wanted{kind: working, origin: fmt.Sprint(originOf(info), " ", changed.UnixNano())}
		}
	}
	for rel, text := range sources.Texts {
		want[path.Join(c.prefix, rel)] = wanted{kind: given, text: text, origin: fmt.Sprintf("%x", sha256.Sum256(text))}
	}
	for name, file := range want {
		if c.mustWithhold(name, file.kind) {
			delete(want, name)
		}
	}
	return want, nil
}

func originOf(info fs.FileInfo) string {
	return fmt.Sprint(info.Mode(), " ", info.Size(), " ", info.ModTime().UnixNano())
}

// mustWithhold reports whether a file stays out of the copy. What tools may not read must not
// become readable as a copy, and the user's secrets are never stored a second time.
func (c *Checkout) mustWithhold(name string, k kind) bool {
	files, abs := c.user.FS, filepath.Join(c.top, name)
	if (k == working || k == borrowed) && files.IsSecret(abs) {
		return true
	}
	if !c.exposed {
		return false
	}
	rel, inside := files.Rel(abs)
	if inside && (files.Hides(rel) || k == blob && files.WasSecret(rel)) || files.Denies(abs) {
		c.lack("the files that tools may not read")
		return true
	}
	return false
}

// write brings the copy's files in step, and notes them in the manifest.
func (c *Checkout) write(
	ctx context.Context, root *os.Root, want map[string]wanted, m *manifest,
) (changed bool, err error) {
	var outdated, unwanted []string
	for name, file := range want {
		have := m.Files[name]
		// A build may edit a file. One that it has generated anew in place of a borrowed one is right.
		if now := look(root, name, file.origin); have != now && !(file.kind == borrowed && have.Origin == now.Origin) ||
			now == (written{}) {
			outdated = append(outdated, name)
		}
	}
	for name := range m.Files {
		if _, stays := want[name]; !stays {
			unwanted = append(unwanted, name)
		}
	}
	if len(outdated)+len(unwanted) == 0 {
		return false, nil
	}
	// If the server is killed from here on, the next one knows which files to doubt.
	for _, name := range slices.Concat(outdated, unwanted) {
		m.Files[name] = written{}
	}
	if err := statefile.WriteJSON(c.manifestFile(), m); err != nil {
		return true, err
	}
	for _, name := range unwanted {
		// It may be gone, and a folder may hold more. Make and CMake see folders too, so empty ones go.
		for gone := name; gone != "." && root.Remove(gone) == nil; {
			gone = path.Dir(gone)
		}
		delete(m.Files, name)
	}
	slices.Sort(outdated)
	incomplete, err := c.writeBlobs(ctx, root, outdated, want)
	if err != nil {
		return true, err
	}
	for _, name := range outdated {
		if err := c.writeOther(root, name, want[name]); err != nil {
			return true, err
		}
		if err := c.redirectLink(root, name); err != nil {
			return true, err
		}
		if !slices.Contains(incomplete, name) {
			m.Files[name] = look(root, name, want[name].origin)
		}
	}
	return true, ctx.Err()
}

// look describes a file of the copy. It returns the zero value if there is none.
func look(root *os.Root, name, origin string) written {
	info, err := os.Lstat(filepath.Join(root.Name(), name))
	if err != nil {
		return written{}
	}
	return written{origin, info.Size(), info.ModTime().UnixNano()}
}

// writeOther writes a file that does not come from git.
func (c *Checkout) writeOther(root *os.Root, name string, file wanted) error {
	switch file.kind {
	case given:
		if err := makeRoom(root, name); err != nil {
			return err
		}
		return root.WriteFile(name, file.text, 0o666)
	case working:
		return c.copyFile(root, name, time.Time{})
	case borrowed:
		// With this time, a build that can generate the file does so from the commit's sources.
		return c.copyFile(root, name, time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC))
	}
	return nil
}

func makeRoom(root *os.Root, name string) error {
	if err := root.MkdirAll(path.Dir(name), 0o777); err != nil {
		return err
	}
	return root.RemoveAll(name)
}

// copyFile copies a file or link of the user's. Only a borrowed one is given a time.
func (c *Checkout) copyFile(root *os.Root, name string, modified time.Time) error {
	if err := makeRoom(root, name); err != nil {
		return err
	}
	original := filepath.Join(c.top, name)
	if target, err := os.Readlink(original); err == nil {
		return root.Symlink(target, name)
	}
	info, err := os.Stat(original)
	if hostfs.IsMissing(err) {
		return nil // It was there a moment ago.
	} else if err != nil {
		return err
	}
	content, err := hostfs.Read(original, info.Size()+1)
	if err != nil {
		return err
	}
	// Settings that a script has generated may name the user's checkout.
	if !modified.IsZero() && bytes.Contains(content, []byte(filepath.ToSlash(c.top))) &&
		!bytes.Contains(content, []byte{0}) {
		content = []byte((&build.Elsewhere{From: c.top, To: c.files}).Move(string(content)))
	}
	if err := root.WriteFile(name, content, info.Mode().Perm()|0o200); err != nil {
		return err
	}
	return root.Chtimes(name, time.Time{}, modified)
}

// redirectLink keeps a link from leading back among the user's files, where a build would read today's
// sources or write over them. A link out of the repository still leads to the same place.
func (c *Checkout) redirectLink(root *os.Root, name string) error {
	target, err := os.Readlink(filepath.Join(c.files, name))
	if err != nil || !filepath.IsAbs(target) && filepath.IsLocal(filepath.Join(path.Dir(name), target)) {
		return nil
	}
	target = workfs.Target(hostfs.Abs(filepath.Join(c.top, path.Dir(name)), target))
	if workfs.Holds(c.top, target) {
		target = c.files + strings.TrimPrefix(target, c.top)
	}
	if err := root.Remove(name); err != nil {
		return err
	}
	return root.Symlink(target, name)
}

// removeProducts removes all that the manifest does not list.
func (c *Checkout) removeProducts(root *os.Root, m manifest) error {
	folders := map[string]bool{".": true}
	for name := range m.Files {
		for dir := range workfs.FoldersOf(name) {
			folders[dir] = true
		}
	}
	return fs.WalkDir(root.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
		if _, listed := m.Files[name]; err != nil || listed || folders[name] {
			return err
		}
		if err := root.RemoveAll(name); err != nil || !entry.IsDir() {
			return err
		}
		return fs.SkipDir
	})
}

func (c *Checkout) lack(what string) {
	if !slices.Contains(c.Lacking, what) {
		c.Lacking = append(c.Lacking, what)
	}
}
