package buildout

import (
	"hash/maphash"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/gen/wire"
	"forgemcp.example/forgemcp/handlers/internal/printed"
)

const (
	// maxOrigins bounds the compilations that are remembered for one warning.
	maxOrigins = 16
)

// A problem is one cause, however often it was printed.
type problem struct {
	severity   wire.Severity
	kind, code string
	remark
	inBytes bool // its caret showed that columns count bytes
	folded  bool // it was raised inside a library
	quoted  string
	notes   []remark
	count   int
	// The errors inside libraries that followed from it, and the plainest of them.
	consequences int
	plainest     remark
	origins      []origin

	missing *Missing
	step    *failedStep
}

// An origin is a compilation or link that printed a warning.
type origin struct {
	// outputs is empty if the build tool does not say what it is making.
	outputs []string
	source  *file
}

// A key tells problems apart.
type key struct {
	severity     wire.Severity
	path, text   string
	line, column int
}

// A collection merges entries into problems, in the order they first appeared.
type collection struct {
	problems         []*problem
	errors, warnings int // distinct ones, kept or not
	mostWarnings     int
	byKey            map[key]*problem
	errorOnLine      map[key]*problem // the latest compile error of each line
	counted          map[uint64]bool
	seed             maphash.Seed

	// The latest compile error, and what was being built then.
	cause        *problem
	causeOutputs []string
}

func newCollection(mostWarnings int) collection {
	return collection{
		mostWarnings: max(mostWarnings, limit.KeptDiagnostics),
		byKey:        map[key]*problem{}, errorOnLine: map[key]*problem{}, counted: map[uint64]bool{}, seed: maphash.MakeSeed(),
	}
}

func (c *collection) add(e *entry) {
	site, route := e.site()
	k := key{e.severity, site.path(), e.text, site.line, site.column}
	if e.symbol != "" {
		k = key{text: e.symbol}
	}
	line := key{path: site.path(), line: site.line}
	compileError := e.kind == kindCompile && e.severity == wire.SeverityError

	// One mistake in a call makes a library fail many times over.
	if compileError && route != direct {
		cause := c.errorOnLine[line]
		if cause != nil && !cause.folded && cause.at.column != site.column {
			cause = nil // another mistake on the same line
		}
		if route != viaCall && slices.Equal(c.causeOutputs, e.outputs) {
			cause = c.cause
		}
		// The same message for the same source is a consequence too, not a repeat.
		if cause != nil && (c.byKey[k] == nil || cause == c.cause && slices.Equal(c.causeOutputs, e.outputs)) {
			cause.follow(e)
			return
		}
	}

	p := c.byKey[k]
	if p != nil {
		p.repeat(e)
	} else if p = c.insert(k, e, site); p != nil && compileError {
		p.folded = route != direct
		c.errorOnLine[line] = p
	}
	if compileError {
		c.cause, c.causeOutputs = p, e.outputs
	}
	if p != nil && e.severity == wire.SeverityWarning && len(p.origins) < maxOrigins {
		p.origins = append(p.origins, origin{e.outputs, e.source()})
	}
}

// insert counts a new problem. It returns nil when there is no room to keep it.
func (c *collection) insert(k key, e *entry, site place) *problem {
	total, most := &c.warnings, c.mostWarnings
	if e.severity == wire.SeverityError {
		total, most = &c.errors, limit.KeptDiagnostics
	}
	if *total >= most {
		if hash := maphash.Comparable(c.seed, k); !c.counted[hash] {
			*total++
			if len(c.counted) < limit.CountedDiagnostics {
				c.counted[hash] = true
			}
		}
		return nil
	}
	*total++
	p := &problem{severity: e.severity, kind: e.kind, code: e.code, remark: remark{site, e.text},
		inBytes: e.inBytes, quoted: e.quoted, count: e.reports(), missing: e.missing(), step: e.step}
	if e.symbol != "" {
		p.addUses(e)
	} else {
		p.notes = e.chooseNotes(site)
	}
	c.byKey[k] = p
	c.problems = append(c.problems, p)
	return p
}

// reports returns how many reports an entry stands for: lld and Apple ld list
// all of a symbol's references under one message.
func (e *entry) reports() int {
	if printed.HasAnyPrefix(e.symbol, "undefined") {
		return max(1, len(e.callers))
	}
	return 1
}

func (p *problem) repeat(e *entry) {
	p.count += e.reports()
	if e.symbol == "" {
		return
	}
	if !p.at.own() && e.at.own() {
		p.remark = e.remark
	}
	p.addUses(e)
}

// addUses notes the other places that refer to, or define, a link error's symbol.
func (p *problem) addUses(e *entry) {
	for _, r := range slices.Concat(e.callers, e.notes) {
		from := strings.TrimPrefix(r.text, alsoReferenced)
		inMessage := r.at == p.at && (r.text == alsoDefined || strings.HasSuffix(p.text, from))
		if !inMessage && len(p.notes) < limit.DiagnosticNotes && !slices.Contains(p.notes, r) {
			p.notes = append(p.notes, r)
		}
	}
}

// follow records an error that p caused. The shortest such message tends to
// name the root, such as a deleted std::hash<Key>::hash().
func (p *problem) follow(e *entry) {
	if p.consequences == 0 || len(e.text) < len(p.plainest.text) {
		p.plainest = e.remark
	}
	p.consequences++
}
