package catalog

import (
	"iter"
	"maps"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/runtime/hostfs"
)

// A macroTable gathers what the summaries of all files say.
type macroTable struct {
	byName, byWord map[string][]*Macro
	pasting        []*Macro
	// summaries is in the order of Files.
	summaries []*summary
	// computed are the files with an #include whose name a macro gives.
	computed   []string
	unreadable map[string]error
}

func (c *Catalog) macroTable() *macroTable {
	if c.macros != nil {
		return c.macros
	}
	c.summarizeAll(c.graph.files)
	t := &macroTable{byName: map[string][]*Macro{}, byWord: map[string][]*Macro{}, unreadable: map[string]error{}}
	for _, path := range c.graph.files {
		s := c.summaries[path]
		t.summaries = append(t.summaries, s)
		if s.computed {
			t.computed = append(t.computed, path)
		}
		if s.err != nil && !hostfs.IsMissing(s.err) {
			t.unreadable[path] = hostfs.Cause(s.err)
		}
		for i := range s.macros {
			m := &s.macros[i]
			t.byName[m.Name] = append(t.byName[m.Name], m)
			for _, word := range m.words {
				t.byWord[word] = append(t.byWord[word], m)
			}
			if len(m.pastes) > 0 {
				t.pasting = append(t.pasting, m)
			}
		}
	}
	c.macros = t
	return t
}

// Spelling returns the files that have one of the words, in code or in a string. It is sorted.
func (c *Catalog) Spelling(words ...string) (paths []string) {
	table := c.macroTable()
	var numbers []uint32
	for _, word := range words {
		if number, known := c.numbers[word]; known {
			numbers = append(numbers, number)
		}
	}
	slices.Sort(numbers)
	for i, s := range table.summaries {
		if intersect(numbers, s.words) {
			paths = append(paths, c.graph.files[i])
		}
	}
	return paths
}

func intersect(a, b []uint32) bool {
	if len(a) > len(b) {
		a, b = b, a
	}
	return slices.ContainsFunc(a, func(n uint32) bool {
		_, found := slices.BinarySearch(b, n)
		return found
	})
}

// Words yields every word of the project, and perhaps some that have been edited out.
func (c *Catalog) Words() iter.Seq[string] {
	c.macroTable()
	return maps.Keys(c.numbers)
}

// Definitions returns the project's #define lines of a name.
func (c *Catalog) Definitions(name string) []*Macro { return c.macroTable().byName[name] }

// Expanding returns the names of the macros whose expansion has one of the words, directly or through others.
func (c *Catalog) Expanding(words ...string) map[string]bool {
	macros := map[string]bool{}
	for words = slices.Clone(words); len(words) > 0; words = words[1:] {
		for _, m := range c.macroTable().byWord[words[0]] {
			if !macros[m.Name] {
				macros[m.Name], words = true, append(words, m.Name)
			}
		}
	}
	return macros
}

// Naming returns the files that have a word, or a macro that expands to it. It is sorted.
func (c *Catalog) Naming(word string) []string {
	return c.Spelling(slices.AppendSeq([]string{word}, maps.Keys(c.Expanding(word)))...)
}

// A Pasting is a way in which a macro can make a name with "##".
type Pasting struct {
	// Macros holds the one that pastes, and those that expand to it.
	Macros map[string]bool
	// Arguments are the pieces of the name that the macro's user has to give.
	Arguments []string
	// Files have one of the macros, and can give all the pieces.
	Files []string
}

// Pastings returns the ways in which the project's macros can make a name out of pieces.
func (c *Catalog) Pastings(name string) (pastings []Pasting) {
	seen := map[string]bool{}
	for _, m := range c.macroTable().pasting {
		pastes := m.pastes
		// A macro that joins any two arguments can be given its own result.
		if slices.ContainsFunc(pastes, func(pieces []string) bool { return slices.Equal(pieces, []string{"", ""}) }) {
			pastes = append(slices.Clone(pastes), []string{"", "", ""})
		}
		for n, pieces := range pastes {
			for arguments := range c.splits(name, pieces) {
				key := m.Name + " " + strings.Join(arguments, " ")
				isLetter := func(piece string) bool { return len(piece) == 1 }
				if seen[key] || slices.Contains(arguments, name) || n >= len(m.pastes) && slices.ContainsFunc(arguments, isLetter) {
					continue
				}
				seen[key] = true
				p := Pasting{Macros: c.Expanding(m.Name), Arguments: arguments}
				p.Macros[m.Name] = true
				p.Files = c.Spelling(slices.Collect(maps.Keys(p.Macros))...)
				for _, argument := range arguments {
					if _, isWord := c.numbers[argument]; isWord {
						p.Files = Common(p.Files, c.Naming(argument))
					}
				}
				if len(p.Files) > 0 {
					pastings = append(pastings, p)
				}
			}
		}
	}
	return pastings
}

// splits yields the arguments with which some pieces make a name. Each is a word of the project, or a number.
func (c *Catalog) splits(name string, pieces []string) iter.Seq[[]string] {
	return func(yield func([]string) bool) {
		switch {
		case len(pieces) == 0:
			_ = name == "" && yield(nil)
		case pieces[0] != "":
			if rest, ok := strings.CutPrefix(name, pieces[0]); ok {
				c.splits(rest, pieces[1:])(yield)
			}
		default:
			for end := 1; end <= len(name); end++ {
				if _, isWord := c.numbers[name[:end]]; !isWord && strings.Trim(name[:end], "0123456789") != "" {
					continue
				}
				for rest := range c.splits(name[end:], pieces[1:]) {
					if !yield(append([]string{name[:end]}, rest...)) {
						return
					}
				}
			}
		}
	}
}

// Common returns the paths of a that the sorted b has too.
func Common(a, b []string) []string {
	return slices.DeleteFunc(slices.Clone(a), func(path string) bool {
		_, found := slices.BinarySearch(b, path)
		return !found
	})
}

// SpellingAll returns the files that have each of the words. It is sorted.
func (c *Catalog) SpellingAll(words ...string) []string {
	paths := c.Spelling(words[0])
	for _, word := range words[1:] {
		paths = Common(paths, c.Spelling(word))
	}
	return paths
}
