package index

import (
	"bytes"
	"crypto/sha256"
	"encoding/gob"
	"encoding/hex"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"
	"weak"

	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/runtime/filelock"
	"forgemcp.example/forgemcp/runtime/hostfs"
	"forgemcp.example/forgemcp/runtime/statefile"
)

// A cache keeps records and views on disk, in one folder for each source or
// header. A view's file is named by its content and a record says what it was
// made from, so servers can share the cache without a lock, and whatever is
// missing or damaged is indexed again. It is safe for concurrent use.
type cache struct {
	dir string

	mu sync.Mutex
	// loaded lets the records that have equal views share them.
	loaded map[string]weak.Pointer[View]
}

// removeOtherFormats frees the space of an index that an earlier release stored, in folders named by a hash.
func removeOtherFormats(dir string) {
	old, _ := filepath.Glob(filepath.Join(dir, "*", "lock"))
	for _, lock := range old {
		if unlock, taken := filelock.Try(lock); taken {
			_ = os.RemoveAll(filepath.Dir(lock))
			unlock()
		}
	}
}

func digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:8])
}

func recordName(source, unitID string) string {
	return filepath.Join(digest([]byte(source)), digest([]byte(unitID))+".unit")
}

// share returns the one copy of the view with a name. With a nil view, it only looks.
func (c *cache) share(name string, view *View) *View {
	c.mu.Lock()
	defer c.mu.Unlock()
	if known := c.loaded[name].Value(); known != nil || view == nil {
		return known
	}
	c.loaded[name] = weak.Make(view)
	return view
}

// putView returns a view's name in the cache, and the copy of it to use.
func (c *cache) putView(view *View) (string, *View) {
	data := encode(view)
	name := filepath.Join(digest([]byte(view.Path)), digest(data)+".view")
	if now := time.Now(); os.Chtimes(filepath.Join(c.dir, name), now, now) != nil {
		c.write(name, data)
	}
	return name, c.share(name, view)
}

func (c *cache) putRecord(source, unitID string, r *record) {
	data := encode(r)
	c.write(recordName(source, unitID), append([]byte(digest(data)), data...))
}

func encode(value any) []byte {
	var data bytes.Buffer
	if err := gob.NewEncoder(&data).Encode(value); err != nil {
		panic(err) // the types are this package's own
	}
	return data.Bytes()
}

// write also removes the folder's oldest files. A failure only costs a later server time.
func (c *cache) write(name string, data []byte) {
	path := filepath.Join(c.dir, name)
	_ = statefile.Write(path, data)
	entries, _ := os.ReadDir(filepath.Dir(path))
	if len(entries) <= limit.ClangdStored {
		return
	}
	written := map[string]time.Time{}
	for _, e := range entries {
		if info, err := e.Info(); err == nil {
			written[e.Name()] = info.ModTime()
		}
	}
	slices.SortFunc(entries, func(a, b os.DirEntry) int { return written[b.Name()].Compare(written[a.Name()]) })
	for _, e := range entries[limit.ClangdStored:] {
		_ = os.Remove(filepath.Join(filepath.Dir(path), e.Name()))
	}
}

// record returns a compilation's stored record without its views, or nil.
func (c *cache) record(source, unitID string) *record {
	data, err := hostfs.Read(filepath.Join(c.dir, recordName(source, unitID)), limit.ClangdMessage)
	size, r := len(digest(nil)), &record{}
	if err != nil || len(data) < size || string(data[:size]) != digest(data[size:]) ||
		gob.NewDecoder(bytes.NewReader(data[size:])).Decode(r) != nil {
		return nil
	}
	return r
}

// loadViews gives a record its views, and reports whether all were there.
func (c *cache) loadViews(r *record) bool {
	for _, name := range r.Stored {
		view := c.share(name, nil)
		if view == nil {
			data, err := hostfs.Read(filepath.Join(c.dir, name), limit.ClangdMessage)
			view = &View{}
			if err != nil || filepath.Base(name) != digest(data)+".view" || gob.NewDecoder(bytes.NewReader(data)).Decode(view) != nil {
				return false
			}
			view = c.share(name, view)
		}
		r.views = append(r.views, view)
	}
	return true
}
