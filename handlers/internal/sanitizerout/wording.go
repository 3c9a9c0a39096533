package sanitizerout

import (
	"strings"

	"forgemcp.example/forgemcp/runtime/lazy"
)

// kindOf takes the word before "Sanitizer", and returns "" for an unknown one.
func kindOf(name string) Kind {
	switch name {
	case "Address", "HWAddress":
		return Address
	case "Leak":
		return Leak
	case "Memory":
		return Memory
	case "Thread":
		return Thread
	case "UndefinedBehavior":
		return Undefined
	}
	return ""
}

// someLeak is the category of a leak whose own lines are missing.
const someLeak = "memory-leak"

// categoryName ends where an address, a place or a remark begins.
var categoryName = lazy.Regexp(`^(?:attempting )?([A-Za-z][\w-]*(?: [a-z][a-z-]*)*?)(?: on | in | \(|: | \S*[/\\:.\d]|:?$)`)

// category names the fault in a headline or a summary.
func category(text string) string {
	if strings.HasPrefix(text, "detected memory leaks") || strings.Contains(text, " leaked in ") {
		return someLeak
	}
	if m := categoryName.Get().FindStringSubmatch(text); m != nil {
		return strings.ReplaceAll(m[1], " ", "-")
	}
	word, _, _ := strings.Cut(text, " ")
	return word
}

// nativeFile has the suffix of C, C++ or a generator of them, or none at all.
var nativeFile = lazy.Regexp(`(?i)\.(?:[chit](?:c|h|pp|xx|\+\+)?|cuh?|cppm|ixx|mm?|in[cl]?|tcc|def|yy?|ll?|rl|re)$|(?:^|[/\\])[^.]*$`)

// isNative tells UBSan's "runtime error" from that of an interpreter under test.
func isNative(file string) bool { return nativeFile.Get().MatchString(file) }

// undefinedCategory names a check as UBSan's report_error_type does. It goes by
// the message, since GCC prints no summary.
func undefinedCategory(message string) string {
	for _, c := range [...]struct{ phrase, category string }{
		{"unsigned integer overflow", "unsigned-integer-overflow"},
		{"signed integer overflow", "signed-integer-overflow"},
		{"negation of", "signed-integer-overflow"},
		{"by -1 cannot be represented", "signed-integer-overflow"},
		{"division by zero", "divide-by-zero"},
		{"shift exponent", "invalid-shift-exponent"},
		{"left shift of", "invalid-shift-base"},
		{"out of bounds for type", "out-of-bounds-index"},
		{"null pointer passed as argument", "invalid-null-argument"},
		{"null pointer returned", "invalid-null-return"},
		{"applying ", "pointer-overflow"},
		{"overflowed to", "pointer-overflow"},
		{"null pointer", "null-pointer-use"},
		{"misaligned address", "misaligned-pointer-use"},
		{"insufficient space", "insufficient-object-size"},
		{"not a valid value for type", "invalid-value-load"},
		{"outside the range of representable values", "float-cast-overflow"},
		{"end of a value-returning function", "missing-return"},
		{"unreachable program point", "unreachable-call"},
		{"variable length array bound", "non-positive-vla-index"},
		{"does not point to an object of type", "dynamic-type-mismatch"},
		{"incorrect function type", "function-type-mismatch"},
		{"implicit conversion", "implicit-conversion"},
		{"which is not a valid argument", "invalid-builtin-use"},
		{"assumption of", "alignment-assumption"},
	} {
		if strings.Contains(message, c.phrase) {
			return c.category
		}
	}
	return "undefined-behavior"
}

// checkCategory turns the name in a check's summary into the category that its message would give.
func checkCategory(name string) string {
	switch {
	case strings.HasSuffix(name, "divide-by-zero"):
		return "divide-by-zero"
	case name == "invalid-bool-load" || name == "invalid-enum-load":
		return "invalid-value-load"
	case strings.HasPrefix(name, "nullptr-"):
		return "pointer-overflow"
	case strings.HasPrefix(name, "implicit-"):
		return "implicit-conversion"
	}
	return name
}

// checkNote is a note of UBSan's that says what the check found instead.
var checkNote = lazy.Regexp(`: note: (object (?:is|has) .*|address is \d+ aligned.*)`)

const (
	labelAccess    = "access"
	labelAllocated = "allocated"
	labelFreed     = "freed"
	labelOther     = "related"
	labelDefined   = "defined"
	// labelSkipped is for a stack that says nothing of the fault.
	labelSkipped = "skipped"
	// A thread's label is "thread T1 created".
	labelCreated = " created"
)

var threadCreated = lazy.Regexp(`Thread (T\d+) .*created by`)

// stackLabel returns the label of the stack that a line introduces, or "".
func stackLabel(line string) string {
	if m := threadCreated.Get().FindStringSubmatch(line); m != nil {
		return "thread " + m[1] + labelCreated
	}
	if line == "and:" { // follows the destruction of a locked mutex
		return "locked"
	}
	for _, l := range [...]struct{ phrase, label string }{
		{"freed by thread", labelFreed},
		{"allocated by ", labelAllocated},
		{"Previous ", "previous access"},
		{"is located in stack of", "owning frame"},
		{"was stored to memory", "stored"},
		{"Uninitialized value was created", labelAllocated},
		{"Memory was marked as uninitialized", "poisoned"},
		{"previously acquired by", "previously locked"},
		{"acquired here", "locked"},
		{") created at", "mutex" + labelCreated},
		{"As if synchronized via sleep", labelSkipped},
		{"registered at", labelSkipped},
	} {
		if strings.Contains(line, l.phrase) {
			return l.label
		}
	}
	return ""
}

var fact = lazy.Regexp(`(?:READ|WRITE) of size \d+` +
	`|(?:Previous |Atomic )?(?:atomic )?(?:[Rr]ead|[Ww]rite) of size \d+ at .* by (?:main thread|thread T\d+)` +
	`|\d+ bytes (?:inside of|after|before|to the \w+ of) (?:\d+-byte region|global variable '[^']*')` +
	`|'[^']*'(?: \(line \d+\))? <== Memory access .*` +
	`|caused by a \w+ memory access|(?:address|pc) points to the zero page|Mutex M\d+ is already destroyed` +
	`|Location is (?:global '.*' of size \d+|heap block of size \d+|stack of .*[^.])` +
	`|Cycle in lock order graph: .*|size of the (?:de)?allocated type: +\d+ bytes` +
	`|created by an allocation of '[^']*'|\[[12]\] size=\d+ '[^']*'`)

// factIn returns what a line adds to a report's headline, or "".
func factIn(line string) string {
	found := fact.Get().FindString(line)
	if found == "" {
		return ""
	}
	return withoutAddresses(accessOffset.Get().ReplaceAllString(found, ": the access"))
}

var (
	accessOffset = lazy.Regexp(` <== Memory access at offset \d+`)
	nearGlobal   = lazy.Regexp(`(\d+) bytes (?:after|before|to the \w+ of) global variable`)
	definedIn    = lazy.Regexp(`global variable '([^']*)' defined in '([^']*)'`)
	// definedTwice is one side of a violation of the one-definition rule.
	definedTwice = lazy.Regexp(`\[[12]\] size=\d+ '([^']*)' (.+?:\d+(?::\d+)?)(?: in .*)?$`)
)

// definitionIn returns the global variable whose definition a line gives. If there is none, the place is zero.
func definitionIn(line string) (name string, at Frame) {
	m := definedIn.Get().FindStringSubmatch(line)
	if m == nil {
		m = definedTwice.Get().FindStringSubmatch(line)
	}
	if m == nil {
		return "", Frame{}
	}
	return m[1], parsePlace(m[2])
}

var (
	// noise differs from run to run, and tells a reader nothing.
	noise = lazy.Regexp(`^==\d+== ?| at pc 0x.*| \(pc 0x.*| \(pid=\d+\)| (?:on address|on|at) 0x[0-9a-f]+\b| \(0x[0-9a-f]+\)| in thread T\d+:?$` +
		`|: memory ranges .*| \(0x[0-9a-f]+ after adjustments[^)]*\)| \(thread T\d+\)$`)
	address = lazy.Regexp(`0x0{8,}([0-9a-f])`)
)

func withoutAddresses(text string) string {
	text = strings.Replace(text, "malloc()-ed: ", "malloc()-ed at ", 1)
	text = address.Get().ReplaceAllString(noise.Get().ReplaceAllString(text, ""), "0x$1")
	return strings.TrimSuffix(strings.Join(strings.Fields(text), " "), ":")
}
