package nav

import (
	"path/filepath"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/handlers/clangd/catalog"
	"forgemcp.example/forgemcp/handlers/clangd/shard"
	"forgemcp.example/forgemcp/handlers/internal/compdb"
	"forgemcp.example/forgemcp/handlers/internal/cxxfile"
	"forgemcp.example/forgemcp/handlers/internal/cxxlex"
)

const buildSettles = "; a fresh debug build settles it"

// calledByName holds the functions that the language, the standard library and
// common libraries look for in a type that they are given.
const calledByName = " begin end cbegin cend rbegin rend size data empty get swap lock unlock try_lock lock_shared" +
	" unlock_shared push_back push_front pop_back pop_front emplace_back insert front back allocate" +
	" deallocate construct destroy max_size parse format format_as await_ready await_suspend" +
	" await_resume await_transform get_return_object initial_suspend final_suspend return_void" +
	" return_value yield_value unhandled_exception make_error_code make_error_condition PrintTo" +
	" AbslHashValue AbslStringify to_json from_json serialize hash_value qHash intrusive_ptr_add_ref" +
	" intrusive_ptr_release "

// lookedUpTypes is calledByName for member types and constants.
const lookedUpTypes = " promise_type value_type difference_type iterator_category iterator_concept pointer reference" +
	" const_reference iterator const_iterator size_type element_type result_type is_transparent allocator_type rebind" +
	" key_type mapped_type char_type int_type rep period duration time_point is_steady is_always_equal "

// isLookedUp reports whether a member that is no function has a name which code outside the project depends on.
func isLookedUp(s *Symbol) bool {
	// The project adds to namespace std only by specializing the library's templates.
	return s.IsMember() && !s.Kind.IsFunction() && s.Kind != shard.Field &&
		(strings.HasPrefix(s.Scope, "std::") || strings.Contains(lookedUpTypes, " "+s.Name+" "))
}

// isImplicit reports whether a function can be called without its name being spelled.
func isImplicit(s *Symbol) bool {
	return s.Kind == shard.Constructor || s.Kind == shard.Destructor || s.Kind.IsFunction() && wordOf(s.Name) == "operator"
}

// unproven returns the C++ compilations that see the symbols, and have no object to show their calls.
func (s *search) unproven() (units []*compdb.Unit) {
	for _, home := range homes(s.symbols) {
		readers := s.catalog.BuiltReaders(home)
		if !s.catalog.IsBuilt(home) {
			readers = s.catalog.Readers(home)
		}
		for _, u := range readers {
			if e := s.evidence[u]; !u.IsC() && (e == nil || !e.usable) && !slices.Contains(units, u) {
				units = append(units, u)
			}
		}
	}
	return units
}

// indexImplicitCallers indexes the code that may call a function without a
// spelling, and that no object shows: unbuilt sources, and headers, whose inline functions may never be compiled.
func (s *search) indexImplicitCallers() error {
	if !isImplicit(s.symbols[0]) || s.renaming {
		return nil
	}
	files := filter(s.catalog.Includers(homes(s.symbols)), func(path string) bool {
		return !cxxfile.IsSource(path) || !s.catalog.IsBuilt(path)
	})
	// An object lacks what is evaluated at compile time too. Such code names the class as a rule.
	units := s.unproven()
	for _, class := range s.classScope(s.symbols[0]) {
		for _, word := range s.withAliases(withoutArguments(class)) {
			files = append(files, filter(s.catalog.Spelling(word), s.inReach)...)
		}
	}
	if s.isConstexpr(s.symbols[0]) && !s.member {
		units = append(units, s.catalog.BuiltReaders(s.symbols[0].Declaration().Path)...)
	}
	requireErr, coverErr := s.require(units, false), s.cover(sortedSet(files))
	if requireErr != nil || coverErr != nil {
		return ErrIndexing
	}
	s.takeIndexed()
	return nil
}

// doubtUnspelled adds the places that may use the symbols without spelling them, and that nothing has settled.
func (s *search) doubtUnspelled() {
	for _, symbol := range s.symbols {
		s.doubtOverride(symbol)
		if symbol.Library == nil && symbol.IsMember() && !isImplicit(symbol) {
			s.doubtAliases(symbol)
		}
		if symbol.Library == nil && symbol.Kind.IsFunction() {
			s.doubtUncompiled(symbol)
		}
		switch {
		case symbol.Library != nil || symbol.unindexed:
		case isLookedUp(symbol):
			s.doubt(symbol.Declaration(), "the language or a library may look up a member of this name")
		case symbol.Kind == shard.Field && !s.renaming:
			s.findPositional(symbol)
		case symbol.Kind == shard.Destructor && !s.renaming && s.isVirtual(symbol):
			s.doubt(symbol.Declaration(), "a virtual destructor also runs wherever its object is deleted through a pointer")
		case !symbol.Kind.IsFunction() || s.renaming && isImplicit(symbol) || len(s.unproven()) == 0:
		case symbol.Kind == shard.Constructor:
			s.doubtConstructions(symbol)
		case symbol.Kind == shard.Destructor:
			s.doubt(symbol.Declaration(), "it runs unspelled where an object's life ends"+buildSettles)
		case isImplicit(symbol) && s.templatesInReach():
			s.doubt(symbol.Declaration(), "a template may call it without naming it"+buildSettles)
		case strings.Contains(calledByName, " "+symbol.Name+" "):
			s.doubtCallsByName(symbol)
		}
	}
}

// doubtOverride notes the virtual calls that no file of the project spells.
func (s *search) doubtOverride(method *Symbol) {
	if !mayBeVirtual(method) || method.Kind == shard.Destructor {
		return
	}
	for _, base := range closure([]*Symbol{method}, s.Bases) {
		if base.Library != nil {
			s.doubt(base.Declaration(), "it overrides this method of a library, which the library may call")
		} else if s.renaming && !s.ours[base.ID] {
			s.doubt(base.Declaration(), "a method of another base, which shares an override with this one")
		}
	}
	isOrphan := func(m *Symbol) bool {
		mayBeOverridden := func(other *Symbol) bool { return !other.is(m) && s.isVirtual(other) }
		return m.Library == nil && len(s.Bases(m)) == 0 &&
			(s.declares(m, "override") || s.hasUnknownBase(m) && slices.ContainsFunc(s.namesakes(m.Name), mayBeOverridden))
	}
	if isOrphan(method) {
		s.doubt(method.Declaration(), "it may override a method of a base that could not be resolved, and be called through that")
	}
	if s.renaming && s.isVirtual(method) {
		for _, other := range s.namesakes(method.Name) {
			if !s.ours[other.ID] && mayBeVirtual(other) && isOrphan(other) {
				s.doubt(other.Declaration(), "may override a method of a base that could not be resolved")
			}
		}
	}
}

// templatesInReach reports whether a compilation without an object has any template, or a library's header.
func (s *search) templatesInReach() bool {
	templated := s.catalog.Spelling("template", "auto", "default")
	return slices.ContainsFunc(s.unproven(), func(u *compdb.Unit) bool {
		return slices.ContainsFunc(s.catalog.Project.Inputs(u), func(input compdb.Input) bool {
			return input.Library && filepath.Ext(input.Path) != ".h" || len(catalog.Common([]string{input.Path}, templated)) > 0
		})
	})
}

// classSpellings returns the tokens that name a member's class, in the files that no object covers.
func (s *search) classSpellings(member *Symbol, paths []string) (found []token) {
	for _, scope := range s.classScope(member) {
		for _, word := range s.withAliases(withoutArguments(scope)) {
			s.anySpelling(catalog.Common(paths, s.catalog.Spelling(word)), word, func(t token) bool {
				if named := s.spelledAt(t); len(named) == 0 || word != withoutArguments(scope) ||
					slices.ContainsFunc(named, func(m mention) bool { return m.symbol.ID == member.class }) {
					found = append(found, t)
				}
				return false
			})
		}
	}
	return found
}

func (s *search) unprovenFiles() (paths []string) {
	for _, u := range s.unproven() {
		paths = append(paths, s.catalog.Inputs(u)...)
	}
	return sortedSet(paths)
}

// isTemplateArgument reports whether a class, and not a pointer to it, is given to a template.
func isTemplateArgument(t token) bool {
	return t.Is(t.Next(t.i), ">", ",", "<", "[") && t.OpenAngle(t.i) >= 0
}

// doubtConstructions lists where templates and the compiler may call a constructor.
func (s *search) doubtConstructions(constructor *Symbol) {
	parameters, _, _ := s.parameters(constructor)
	if len(parameters) == 1 && slices.Contains(parameters[0], s.word) {
		s.doubt(constructor.Declaration(), "copies and moves need no spelling"+buildSettles)
	}
	isDefault := s.takesNoArguments(constructor)
	files, given := s.unprovenFiles(), false
	for _, t := range s.classSpellings(constructor, files) {
		inClass := t.Word(t.Parent(t.i)) == "{" && t.BlockAt(t.Parent(t.i)) == cxxlex.Class
		isField := inClass && cxxlex.IsName(t.after()) && t.Word(t.i+2) != "("
		switch {
		case isTemplateArgument(t):
			given = true
			s.doubt(t.place(), "this template may construct it"+buildSettles)
		case isDefault && (isField || inBaseClause(t)), t.before() == "using" && t.after() == "::" && t.Word(t.i+2) == t.word():
			s.doubt(t.place(), "this class's constructors may call it unspelled"+buildSettles)
		}
	}
	for _, path := range catalog.Common(files, s.catalog.Spelling("template")) {
		text, err := s.catalog.Text(path)
		if err != nil || !given {
			continue
		}
		types := map[string]bool{}
		for i := range text.Tokens {
			t := token{text, i}
			if t.Is(i-1, "class", "typename") && t.Is(i+1, ",", ">", "=") {
				types[t.word()] = true
			} else if types[t.word()] && (t.before() == "new" || t.Is(i+1, "(", "{")) && t.Function(i) >= 0 {
				s.doubt(t.place(), string(dependent)+buildSettles)
			}
		}
	}
}

// takesNoArguments reports whether a function has no parameters, or default values for all.
func (n *Navigator) takesNoArguments(function *Symbol) bool {
	parameters, _, _ := n.parameters(function)
	name, ok := n.tokenAt(function.Declaration())
	return len(parameters) == 0 || ok && name.Word(name.i+2+len(parameters[0])) == "="
}

// doubtCallsByName lists where a range-based for, or a library's template, may call a function.
func (s *search) doubtCallsByName(function *Symbol) {
	files := s.unprovenFiles()
	if !function.IsMember() && s.templatesInReach() {
		s.doubt(function.Declaration(), "a library's template may call a function of this name"+buildSettles)
	}
	for _, t := range s.classSpellings(function, files) {
		// The project's own templates spell the name.
		isOwn := func(m mention) bool { return m.symbol.Library == nil }
		if isTemplateArgument(t) && !slices.ContainsFunc(s.spelledAt(t.at(t.OpenAngle(t.i)-1)), isOwn) {
			s.doubt(t.place(), "this template may call it by name"+buildSettles)
		}
	}
	if s.word != "begin" && s.word != "end" && s.word != "get" {
		return
	}
	for _, path := range files {
		if text, err := s.catalog.Text(path); err == nil {
			for i := range text.Tokens {
				t := token{text, i}
				if s.word == "get" && isBinding(t) {
					s.doubt(t.place(), "a structured binding may call it"+buildSettles)
				} else if s.word != "get" && isRangeColon(t) {
					s.doubt(t.place(), "a range-based for may call it"+buildSettles)
				}
			}
		}
	}
}

// isRangeColon reports whether a token is the colon of a range-based for.
func isRangeColon(t token) bool {
	open := t.Parent(t.i)
	return t.word() == ":" && t.Word(t.Previous(open)) == "for" && !strings.Contains(t.Joined(open, t.End(open)), ";")
}
