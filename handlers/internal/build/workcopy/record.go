package workcopy

import (
	"bytes"
	"encoding/binary"
	"encoding/gob"
	"hash/fnv"
	"io/fs"
	"maps"
	"os"
	"path/filepath"

	"forgemcp.example/forgemcp/handlers/internal/build/treefile"
	"forgemcp.example/forgemcp/runtime/hostfs"
)

// These files lie in a copy's own folder.
const (
	recordFile = "record"
	// buildingFile is there while [Copy.building] holds, for the server that comes after a killed one.
	buildingFile = "building"
)

// A stamp tells two states of an entry apart. It is zero for one that is not there.
type stamp uint64

// anyFolder is the stamp of every folder.
const anyFolder stamp = 1

func hash(text string, numbers ...int64) stamp {
	sum, data := fnv.New64a(), []byte(text)
	for _, n := range numbers {
		data = binary.AppendVarint(data, n)
	}
	sum.Write(data)
	return max(stamp(sum.Sum64()), anyFolder+1)
}

func stampOf(path string, info fs.FileInfo) stamp {
	if info.IsDir() {
		return anyFolder
	}
	return hash("", info.Size(), info.ModTime().UnixNano(), hostfs.ChangeTime(path, info), int64(info.Mode()))
}

// A record says how each entry of the copy came about. It is keyed by paths from the copy's own folder.
type record map[string]history

type history struct {
	// Origin is the stamp of the item from which the entry was last written, and Twin that of the entry.
	Origin, Twin stamp
	// Built means that a build has since made, changed or removed it.
	Built bool
}

// readRecord returns an empty record in place of a damaged one, which has everything copied again.
func readRecord(dir string) record {
	r := record{}
	data, err := os.ReadFile(filepath.Join(dir, recordFile))
	if err != nil || gob.NewDecoder(bytes.NewReader(data)).Decode(&r) != nil {
		return record{}
	}
	return r
}

// storeUnless writes the record if it differs from the stored one.
func (r record) storeUnless(stored record, dir string) error {
	if maps.Equal(r, stored) {
		return nil
	}
	var data bytes.Buffer
	if err := gob.NewEncoder(&data).Encode(r); err != nil {
		return err
	}
	return treefile.Store(dir, recordFile, data.Bytes())
}

// adopt puts each entry that is new or has changed down to a build.
func (r record) adopt(present map[string]stamp) {
	for name, now := range present {
		if r[name].Twin != now {
			r[name] = history{r[name].Origin, now, true}
		}
	}
}

// survey returns the entries that the copy has now, apart from its build tree.
func (c *Copy) survey() map[string]stamp {
	present, tree := map[string]stamp{}, c.Twin(c.Tree)
	_ = filepath.WalkDir(filepath.Join(c.Dir, filesDir), func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return nil // What cannot be seen is written again.
		}
		if path == tree {
			return filepath.SkipDir
		}
		info, err := entry.Info()
		if err != nil {
			return nil
		}
		if entry.IsDir() && info.Mode()&0o700 != 0o700 {
			_ = os.Chmod(path, info.Mode()|0o700) // A test has locked it. If it stays so, the update fails.
		}
		present[path[len(c.Dir)+1:]] = stampOf(path, info)
		return nil
	})
	return present
}

// KeepBuilt has later updates keep what was written since the last one, and nothing that is
// written from now on. It is called before tests run, and when the caller is done with the copy.
func (c *Copy) KeepBuilt() error {
	if !c.building {
		return nil
	}
	stored, present := maps.Clone(c.record), c.survey()
	c.record.adopt(present)
	for name, h := range c.record {
		if present[name] == 0 && h.Twin != 0 {
			c.record[name] = history{Origin: h.Origin, Built: true}
		}
	}
	if err := c.record.storeUnless(stored, c.Dir); err != nil {
		return err
	}
	c.building = false
	return os.RemoveAll(filepath.Join(c.Dir, buildingFile))
}
