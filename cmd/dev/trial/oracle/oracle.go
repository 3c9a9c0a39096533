// Package oracle reads what the compiler recorded in a build: the files that it read, and each function's uses, from
// the objects' relocations and line tables. It shares no code with the server, so that one fault cannot hide in both.
package oracle

import (
	"cmp"
	"context"
	"debug/elf"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/runtime/hostfs"
)

// Build is the record of one build. Its paths are relative to the workspace, and nothing outside that is listed.
type Build struct {
	// Objects is how many object files there are.
	Objects int
	// Readers has, for each file that the build read, the objects that depend on it.
	Readers map[string][]string
	// Functions are those that have a use, in order of position.
	Functions []*Function
}

// Kind is the first of these that fits a function.
type Kind string

const (
	Destructor  Kind = "destructor"
	Constructor Kind = "constructor"
	Operator    Kind = "operator"
	Virtual     Kind = "virtual"
	Template    Kind = "template"
	Method      Kind = "method"
	Static      Kind = "static"
	Free        Kind = "function"
)

// A Function is one definition in the source, with all the instantiations and variants that were compiled from it.
type Function struct {
	Name, Qualified string
	Kind            Kind
	// Path, Line and Column are those of the name.
	Path         string
	Line, Column int
	Uses         []Use
}

// A Use is a line whose code calls a function or takes its address.
type Use struct {
	Path string
	Line int
	Text string
	// Lines are those on which an answer may fairly put the use: the whole statement, as compilers differ on which of
	// its lines makes a call. A destructor runs far from its object's declaration, so its lines start with the caller's.
	Lines Span
	// Call is false if the line only takes the address.
	Call bool
	// Spelled is whether the statement has the function's name.
	Spelled bool
}

// site is a use as an object has it.
type site struct {
	file             string
	line, callerLine int
	call             bool
}

// reader gathers the objects of a build.
type reader struct {
	root        string
	definitions map[position]definition
	sites       map[position]map[site]bool
	// exported has the definitions of each global symbol, and imported its uses in objects that do not define it.
	exported map[string]map[position]bool
	imported map[string]map[site]bool
	sources  map[string]*source
}

// Read reads a build tree that was compiled with -O0 -g. Both folders are absolute.
func Read(ctx context.Context, workspace, tree string) (*Build, error) {
	inputs, err := listObjects(ctx, tree)
	if err != nil {
		return nil, err
	}
	r := reader{
		root: workspace + string(filepath.Separator), sources: map[string]*source{},
		definitions: map[position]definition{}, sites: map[position]map[site]bool{},
		exported: map[string]map[position]bool{}, imported: map[string]map[site]bool{},
	}
	build := &Build{Objects: len(inputs), Readers: map[string][]string{}}
	for _, object := range slices.Sorted(maps.Keys(inputs)) {
		described, err := r.add(hostfs.Abs(tree, object))
		if err := cmp.Or(ctx.Err(), err); err != nil {
			return nil, fmt.Errorf("%s: %w", object, err)
		}
		if inputs[object] == nil {
			inputs[object] = described
		}
		for _, input := range inputs[object] {
			if path, inside := strings.CutPrefix(hostfs.Abs(tree, input), r.root); inside {
				build.Readers[path] = append(build.Readers[path], object)
			}
		}
	}
	build.Functions = r.functions()
	return build, nil
}

// listObjects returns a tree's object files, with the files that Ninja recorded for each.
// In a tree that Ninja did not build, they have none.
func listObjects(ctx context.Context, tree string) (map[string][]string, error) {
	inputs := map[string][]string{}
	if _, err := os.Stat(filepath.Join(tree, "build.ninja")); err != nil {
		return inputs, fs.WalkDir(os.DirFS(tree), ".", func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Type().IsRegular() && filepath.Ext(path) == ".o" {
				inputs[path] = nil
			}
			return err
		})
	}
	listing, err := exec.CommandContext(ctx, "ninja", "-C", tree, "-t", "deps").Output()
	if err != nil {
		return nil, fmt.Errorf("ninja -t deps: %w", err)
	}
	var output string
	for line := range strings.Lines(string(listing)) {
		if name, _, isHeading := strings.Cut(line, ": #deps "); isHeading {
			output = name
		} else if input := strings.TrimSpace(line); input != "" && filepath.Ext(output) == ".o" {
			inputs[output] = append(inputs[output], input)
		}
	}
	return inputs, nil
}

func insert[K, V comparable](sets map[K]map[V]bool, key K, value V) {
	if sets[key] == nil {
		sets[key] = map[V]bool{}
	}
	sets[key][value] = true
}

var thunkSymbol = regexp.MustCompile(`^_ZT[hvc]`)

// add reads an object, and returns the files that its debug information names.
func (r *reader) add(path string) (files []string, err error) {
	file, err := elf.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	o, err := loadObject(file, path)
	if err != nil {
		return nil, err
	}
	info, err := o.debugInfo()
	if info == nil {
		return nil, err
	}
	u, err := readUnit(info)
	if err != nil {
		return nil, err
	}
	var functions []elf.Symbol
	for _, symbol := range o.symbols {
		if elf.ST_TYPE(symbol.Info) == elf.STT_FUNC && symbol.Section != elf.SHN_UNDEF {
			functions = append(functions, symbol)
			if d, known := u.definitions[symbol.Value]; known && elf.ST_BIND(symbol.Info) != elf.STB_LOCAL {
				insert(r.exported, symbol.Name, d.position)
			}
		}
	}
	slices.SortFunc(functions, func(a, b elf.Symbol) int { return cmp.Compare(a.Value, b.Value) })
	for _, d := range u.definitions {
		if old, seen := r.definitions[d.position]; strings.HasPrefix(d.file, r.root) && (!seen || d.name < old.name) {
			r.definitions[d.position] = d
		}
	}
	references, err := o.references(func(address uint64) bool { return u.definitions[address].name != "" })
	for _, ref := range references {
		at := u.lineAt(ref.at)
		after, _ := slices.BinarySearchFunc(functions, ref.at, func(s elf.Symbol, address uint64) int {
			return cmp.Compare(s.Value, address)
		})
		if !strings.HasPrefix(at.file, r.root) || at.line == 0 || after == 0 {
			continue
		}
		caller := functions[after-1]
		callee, defined := u.definitions[ref.address]
		// A thunk, or a destructor's deleting variant, only passes a call on to the function itself.
		variant := defined && caller.Value != ref.address && u.definitions[caller.Value].position == callee.position
		if thunkSymbol.MatchString(caller.Name) || variant && strings.HasPrefix(callee.name, "~") {
			continue
		}
		s := site{at.file, at.line, at.line, ref.call}
		if start := u.lineAt(caller.Value); start.file == at.file {
			s.callerLine = min(start.line, at.line)
		}
		if defined {
			insert(r.sites, callee.position, s)
		} else if ref.symbol != "" {
			insert(r.imported, ref.symbol, s)
		}
	}
	return u.files, err
}

// source returns no code for a file that cannot be read, such as one that only a #line directive names.
func (r *reader) source(file string) *source {
	if r.sources[file] == nil {
		text, _ := os.ReadFile(file)
		r.sources[file] = parseSource(string(text))
	}
	return r.sources[file]
}

func (r *reader) functions() []*Function {
	for symbol, sites := range r.imported {
		// When several programs each define a symbol, the objects do not say whose is called.
		if places := slices.Collect(maps.Keys(r.exported[symbol])); len(places) == 1 {
			for s := range sites {
				insert(r.sites, places[0], s)
			}
		}
	}
	var functions []*Function
	for at, d := range r.definitions {
		if d.artificial || d.name == "" || len(r.sites[at]) == 0 {
			continue
		}
		f, word := d.function()
		var spelled bool
		if f.Line, f.Column, spelled = r.source(at.file).findName(at, word); !spelled {
			continue
		}
		f.Path = strings.TrimPrefix(at.file, r.root)
		if f.Uses = r.uses(r.sites[at], f.Kind, word); len(f.Uses) > 0 {
			functions = append(functions, f)
		}
	}
	slices.SortFunc(functions, func(a, b *Function) int {
		return cmp.Or(cmp.Compare(a.Path, b.Path), a.Line-b.Line, a.Column-b.Column, len(a.Uses)-len(b.Uses))
	})
	return functions
}

// uses makes one use of all the sites on a line.
func (r *reader) uses(sites map[site]bool, kind Kind, word string) []Use {
	byLine := map[position]Use{}
	for s := range sites {
		code := r.source(s.file)
		if s.line > len(code.lines) || len(code.tokens) == 0 {
			continue
		}
		key := position{file: s.file, line: s.line}
		old := byLine[key]
		use := Use{
			Path: strings.TrimPrefix(s.file, r.root), Line: s.line, Text: strings.TrimSpace(code.lines[s.line-1]),
			Lines: code.statements[s.line].join(Span{s.line, s.line}), Call: s.call || old.Call,
		}
		if kind == Destructor {
			use.Lines = old.Lines.join(use.Lines).join(Span{s.callerLine, s.line})
		} else {
			use.Spelled = code.spells(use.Lines, word)
		}
		byLine[key] = use
	}
	return slices.SortedFunc(maps.Values(byLine), func(a, b Use) int {
		return cmp.Or(cmp.Compare(a.Path, b.Path), a.Line-b.Line)
	})
}

// operatorName matches an operator's name without its template arguments, but of a conversion only the keyword.
var operatorName = regexp.MustCompile(`^operator(\(\)|\[\]|<=>|<<=?|<=?|[-+*/%^&|~!=>,]+|\b)`)

// function names and classifies a definition. The word is the token that marks its name in the source.
func (d definition) function() (f *Function, word string) {
	f = &Function{Name: withoutTemplateArguments(d.name)}
	word = strings.TrimPrefix(f.Name, "~")
	var scopes []string
	for _, scope := range d.scopes {
		scopes = append(scopes, withoutTemplateArguments(scope))
	}
	switch {
	case word != f.Name:
		f.Kind = Destructor
	case d.member && len(scopes) > 0 && scopes[len(scopes)-1] == f.Name:
		f.Kind = Constructor
	case operatorName.MatchString(d.name):
		f.Kind, f.Name, word = Operator, operatorName.FindString(d.name), "operator"
	case d.virtual:
		f.Kind = Virtual
	case f.Name != d.name || !slices.Equal(scopes, d.scopes):
		f.Kind = Template
	case d.member:
		f.Kind = Method
	case !d.external:
		f.Kind = Static
	default:
		f.Kind = Free
	}
	f.Qualified = strings.Join(append(scopes, f.Name), "::")
	return f, word
}
