package catalog

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"
	"unique"

	"github.com/sourcegraph/conc/iter"

	"forgemcp.example/forgemcp/handlers/internal/cxxlex"
	"forgemcp.example/forgemcp/runtime/workfs"
)

// A summary is what is kept of every file, so that most need not be read again.
type summary struct {
	err  error
	code uint64
	// words are the numbers of the file's words, sorted. Those in strings count.
	words  []uint32
	macros []Macro
	// includes holds the file's #include and import lines, and computed says that a macro names one's file.
	includes string
	computed bool
	// included holds the base names in its #include lines.
	included []string
}

// A Macro is a #define of the project's.
type Macro struct {
	Name, Path string
	words      []string
	pastes     [][]string
}

func (c *Catalog) summary(path string) *summary {
	s := c.summaries[path]
	if s == nil {
		s = c.summarize(path)
		c.summaries[path] = s
	}
	return s
}

// summarizeAll reads the files that have no summary yet, side by side.
func (c *Catalog) summarizeAll(paths []string) {
	paths = slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return c.summaries[path] != nil })
	mapper := iter.Mapper[string, *summary]{MaxGoroutines: runtime.NumCPU()}
	for i, s := range mapper.Map(paths, func(path *string) *summary { return c.summarize(*path) }) {
		c.summaries[paths[i]] = s
	}
}

// summarize is safe for concurrent use.
func (c *Catalog) summarize(path string) *summary {
	text, err := ReadText(path)
	if err != nil {
		return &summary{err: err}
	}
	s, words := &summary{code: text.Code}, map[string]bool{}
	var includes strings.Builder
	for i, t := range text.Tokens {
		for _, word := range cxxlex.Words(t.Text) {
			words[word] = true
		}
		isInclude := strings.HasPrefix(t.Directive, "include") || t.Directive == "import"
		if isInclude || text.Is(i-1, "import", "module") {
			includes.WriteString(t.Text)
		}
		if isInclude && t.Index == 2 {
			s.computed = s.computed || cxxlex.IsIdentifier(t.Text)
			name := strings.Trim(text.Joined(i, len(text.Tokens)), `"<>`)
			s.included = append(s.included, unique.Make(name[strings.LastIndexAny(name, `/\`)+1:]).Value())
		}
	}
	s.includes = includes.String()
	for _, m := range text.Macros() {
		s.macros = append(s.macros, summarizeMacro(text, m))
	}

	c.numbering.Lock()
	defer c.numbering.Unlock()
	s.words = make([]uint32, 0, len(words))
	for word := range words {
		if !cxxlex.IsIdentifier(word) {
			continue
		}
		number, known := c.numbers[word]
		if !known {
			number = uint32(len(c.numbers))
			c.numbers[strings.Clone(word)] = number
		}
		s.words = append(s.words, number)
	}
	slices.Sort(s.words)
	return s
}

// summarizeMacro copies its words, so that they do not keep the file's text in memory.
func summarizeMacro(text *Text, m cxxlex.Macro) Macro {
	macro := Macro{Name: strings.Clone(text.Word(m.Name)), Path: text.Path, pastes: text.Pastes(m)}
	for i := m.Body; i < m.End; i++ {
		if word := text.Word(i); cxxlex.IsIdentifier(word) && !slices.Contains(m.Parameters, word) {
			macro.words = append(macro.words, strings.Clone(word))
		}
	}
	for _, pieces := range macro.pastes {
		for i := range pieces {
			pieces[i] = strings.Clone(pieces[i])
		}
	}
	return macro
}

// Code returns a file's Text.Code, or 0 if it cannot be read.
func (c *Catalog) Code(path string) uint64 { return c.summary(path).code }

// A stamp is how a file looked from outside.
type stamp struct {
	size    int64
	changed time.Time
}

func (c *Catalog) stamp(path string) stamp {
	s, known := c.stamps[path]
	if !known {
		if info, err := os.Stat(path); err == nil {
			s = stamp{info.Size(), info.ModTime()}
			// CMake sets the mode of a generated header at each run, which is no change to it.
			if !c.IsGenerated(path) {
				s.changed = ChangeTime(path)
			}
		}
		c.stamps[path] = s
	}
	return s
}

// Stamp returns a text that changes when a file does, without reading the file.
func (c *Catalog) Stamp(path string) string {
	s := c.stamp(path)
	return fmt.Sprint(s.size, s.changed.UnixNano())
}

// Changed is ChangeTime, as of the last Update.
func (c *Catalog) Changed(path string) time.Time { return c.stamp(path).changed }

// ChangeTime returns when a file last changed, even if its modification time was put back.
func ChangeTime(path string) time.Time {
	if info, err := os.Lstat(path); err == nil && !info.Mode().IsRegular() {
		path, _ = filepath.EvalSymlinks(path)
	}
	_, changed := workfs.FileTimes(path)
	return changed
}
