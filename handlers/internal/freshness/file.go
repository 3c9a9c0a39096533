package freshness

import (
	"bytes"
	"crypto/sha256"

	"forgemcp.example/forgemcp/runtime/hostfs"
)

// largestHashed is the size above which a file is known only by its identity.
const largestHashed = 16 << 20

// A file is an input as it was last seen.
type file struct {
	Path string
	ID   Identity
	// Hash is empty if the file was not read.
	Hash string
	// Young means that the file was read so soon after a write that its identity proves nothing.
	Young bool
	// Gone means that the file was there once, and is not now.
	Gone     bool
	Includes []include
}

// refresh looks at the file again. It reports whether the entry changed, and whether the content did.
func (f *file) refresh() (updated, changed bool) {
	id := Identify(f.Path)
	if !id.isFile() {
		id = Identity{}
	}
	if id == f.ID && !f.Young {
		return false, false
	}
	old := *f
	*f = file{Path: f.Path, ID: id, Young: id.isYoung(), Gone: !id.isFile()}
	if data, err := hostfs.Read(f.Path, largestHashed); err == nil {
		sum := sha256.Sum256(data)
		f.Hash, f.Includes = string(sum[:16]), scanIncludes(data)
	}
	return true, f.Hash != old.Hash || f.Hash == "" && id != old.ID
}

// An include is a place where a file names a header.
type include struct {
	// Name is empty if a macro gives it.
	Name   string
	Quoted bool
	// Next is for #include_next, and Probe for __has_include.
	Next, Probe bool
}

// scanIncludes finds every mention of a header, whether or not the preprocessor gets to it.
func scanIncludes(text []byte) (includes []include) {
	const word, blank = "include", " \t"
	for at := 0; ; {
		i := bytes.Index(text[at:], []byte(word))
		if i < 0 {
			return includes
		}
		before := text[:at+i]
		at += i + len(word)
		var in include
		in.Probe = bytes.HasSuffix(before, []byte("__has_"))
		if !in.Probe && !bytes.HasSuffix(bytes.TrimRight(before, blank), []byte("#")) {
			continue
		}
		var rest []byte
		rest, in.Next = bytes.CutPrefix(text[at:], []byte("_next"))
		if rest = bytes.TrimLeft(rest, blank+"("); len(rest) == 0 {
			continue
		}
		switch first := rest[0]; {
		case first == '"' || first == '<':
			if end := bytes.IndexAny(rest[1:], "\">\n"); end > 0 && rest[1+end] != '\n' {
				in.Name, in.Quoted = string(rest[1:1+end]), first == '"'
				includes = append(includes, in)
			}
		case !in.Probe && (first == '_' || 'A' <= first && first <= 'Z'):
			includes = append(includes, in)
		}
	}
}
