package sanitizerout

import (
	"path"
	"path/filepath"
	"strings"

	"forgemcp.example/forgemcp/gen/wire"
	"forgemcp.example/forgemcp/handlers/internal/cxxfile"
	"forgemcp.example/forgemcp/runtime/hostfs"
	"forgemcp.example/forgemcp/runtime/lazy"
	"forgemcp.example/forgemcp/runtime/workfs/place"
)

// An owner says whose code a frame is in. A greater one is of more interest.
type owner int

const (
	library owner = iota
	// stranger is source that is neither in the workspace nor known for a library's.
	stranger
	project
)

// A source is what a printed file name stands for.
type source struct {
	owner owner
	// abs is set for a file in the workspace.
	abs string
	// guessed means that only the end of the name matched.
	guessed bool
}

var (
	systemFile = lazy.Regexp(`^/usr/(?:include|lib|lib64|local/include)/|/include/c\+\+/|/libsanitizer/|/compiler-rt/|/libstdc\+\+-v3/|/glibc-[^/]*/|\.sdk/` +
		`|(?:^|/)\.\./(?:sysdeps|csu)/|^(?:\./)?(?:csu|nptl|stdlib|stdio-common|libio|malloc|misc|assert|elf|string|signal)/`)
	rootedName = lazy.Regexp(`^(?:/|[A-Za-z]:/)`)
)

// source finds the file that a report names.
func (c *Collector) source(printed string) source {
	const remembered = 10000
	s, known := c.sources[printed]
	if !known {
		if len(c.sources) == remembered {
			clear(c.sources)
		}
		s = c.findSource(strings.ReplaceAll(printed, `\`, "/"))
		c.sources[printed] = s
	}
	return s
}

func (c *Collector) findSource(name string) source {
	if name == "" {
		return source{}
	}
	// What a program printed without a newline stands before UBSan's file name.
	if i := strings.Index(name, filepath.ToSlash(c.opts.FS.Root())+"/"); i > 0 && !rootedName.Get().MatchString(name) {
		name = name[i:]
	}
	s := source{abs: c.exactly(name)}
	if s.abs == "" && systemFile.Get().MatchString(name) {
		return source{}
	}
	if s.abs == "" && (c.opts.Foreign || !rootedName.Get().MatchString(name)) {
		s.abs = c.byEnd(name)
		s.guessed = s.abs != ""
	}
	if rel, inside := c.opts.FS.Rel(s.abs); inside {
		name = "/" + rel
	}
	switch {
	case cxxfile.IsDependency(name):
	case s.abs != "":
		s.owner = project
	default:
		s.owner = stranger
	}
	return s
}

// exactly returns the workspace file that has the name, or "".
func (c *Collector) exactly(name string) string {
	if rootedName.Get().MatchString(name) {
		if abs := filepath.Clean(name); c.locator.Inside(abs) {
			return abs
		}
		return ""
	}
	for _, dir := range c.opts.Dirs {
		if abs := c.existing(filepath.Join(dir, name)); abs != "" {
			return abs
		}
	}
	return c.existing(name)
}

// byEnd returns the workspace file whose path is the longest end of name, or "".
func (c *Collector) byEnd(name string) string {
	const deepest = 20
	parts := strings.Split(path.Clean(name[strings.LastIndex(name, ": ")+1:]), "/")
	for i := max(0, len(parts)-deepest); i < len(parts); i++ {
		if end := strings.TrimSpace(path.Join(parts[i:]...)); !strings.HasPrefix(end, "..") {
			if abs := c.existing(end); abs != "" {
				return abs
			}
		}
	}
	return ""
}

func (c *Collector) existing(name string) string {
	rel, err := c.opts.FS.Resolve(name)
	if err != nil {
		return ""
	}
	if !hostfs.IsFile(c.opts.FS.Abs(rel)) {
		return ""
	}
	return c.opts.FS.Abs(rel)
}

func (c *Collector) locate(f Frame) wire.Location {
	s := c.source(f.File)
	if s.abs != "" {
		c.guessed = c.guessed || s.guessed
		return c.locator.At(s.abs, f.Line, f.Column)
	}
	if f.File == "" {
		return wire.Location{}
	}
	at := wire.Location{Path: place.ShortPath(f.File), Line: f.Line, External: true}
	if f.Line > 0 {
		at.Column = f.Column
	}
	return at
}
