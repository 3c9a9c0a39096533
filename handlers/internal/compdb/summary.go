package compdb

import (
	"crypto/sha256"
	"encoding/hex"
	"io"
	"os"
	"sync"
)

// A Summary describes a database. One that is not Valid has no other fields.
type Summary struct {
	// Valid means a JSON list of objects.
	Valid bool
	// Entries counts the usable entries. A file may have several.
	Entries int
	// Incomplete counts the entries without a file, a directory or a command.
	Incomplete int
	// Fingerprint is a hash of the content.
	Fingerprint string
}

// summarise reads a database, one entry at a time.
func summarise(r io.Reader) Summary {
	hash := sha256.New()
	s := Summary{Valid: true}
	err := decode(io.TeeReader(r, hash), func(e struct{ File, Directory, Command, Arguments present }) error {
		if e.File && e.Directory && (e.Command || e.Arguments) {
			s.Entries++
		} else {
			s.Incomplete++
		}
		return nil
	})
	if err != nil {
		return Summary{}
	}
	s.Fingerprint = hex.EncodeToString(hash.Sum(nil)[:8])
	return s
}

// present notes that a string or list is there and not empty, without copying it.
type present bool

func (p *present) UnmarshalJSON(data []byte) error {
	*p = len(data) > 2 && (data[0] == '"' || data[0] == '[')
	return nil
}

// A Checker scans a database again only when it has changed. The zero value is
// ready, and safe for concurrent use.
type Checker struct {
	mu    sync.Mutex
	known map[string]checked
}

type checked struct {
	info    os.FileInfo
	summary Summary
}

// Check summarises the database at path. A link or special file is not valid.
func (c *Checker) Check(path string) (Summary, error) {
	info, err := os.Lstat(path)
	if err != nil || !info.Mode().IsRegular() {
		return Summary{}, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if last, ok := c.known[path]; ok && last.info.Size() == info.Size() && last.info.ModTime().Equal(info.ModTime()) {
		return last.summary, nil
	}
	file, err := os.Open(path)
	if err != nil {
		return Summary{}, err
	}
	defer file.Close()
	if c.known == nil {
		c.known = map[string]checked{}
	}
	c.known[path] = checked{info, summarise(file)}
	return c.known[path].summary, nil
}
