package plant

import "regexp"

// A Kind is a sort of fault.
type Kind string

const (
	WrongValue   Kind = "a wrong value"
	NullPointer  Kind = "a null pointer"
	EndlessLoop  Kind = "an endless loop"
	UseAfterFree Kind = "a use after free"
)

// A Fault is a file's text with one fault in it. Every line keeps its number.
type Fault struct {
	Kind           Kind
	Function, Path string
	Line           int
	Text           string
}

// statements are valid C89 and C++, and need no header.
var statements = map[Kind]string{
	NullPointer:  "int *volatile planted = 0; *planted = 1;",
	EndlessLoop:  "volatile int planted = 1; while (planted) {}",
	UseAfterFree: "char *volatile planted = (char *)__builtin_malloc(1); __builtin_free(planted); *planted = 1;",
}

// operator finds one with a blank on each side, on a line of plain code.
var operator = regexp.MustCompile(`(?m)^[^"'/#\n]*? (==|!=|<|>|<=|>=|\+|-) `)

var opposites = map[string]string{
	"==": "!=", "!=": "==", "<": ">=", ">=": "<", ">": "<=", "<=": ">", "+": "-", "-": "+",
}

// With returns the function's file with a fault in the function. A wrong value needs an operator that the tests ran.
func (f *Function) With(kind Kind) (_ Fault, ok bool) {
	fault, s := Fault{Kind: kind, Function: f.Name, Path: f.Path}, f.source
	if kind != WrongValue {
		// The old body becomes a block, since C89 has its declarations first.
		fault.Line = lineAt(s, f.open)
		fault.Text = s[:f.open] + "{ { " + statements[kind] + " } " + s[f.open:f.close] + "} " + s[f.close:]
		return fault, true
	}
	for _, match := range operator.FindAllStringSubmatchIndex(s[f.open:f.close], -1) {
		start, end := f.open+match[2], f.open+match[3]
		if fault.Line = lineAt(s, start); f.ran[fault.Line] {
			fault.Text = s[:start] + opposites[s[start:end]] + s[end:]
			return fault, true
		}
	}
	return Fault{}, false
}

// ShadowingHeader is a stdio.h that crashes, before main, each program in which it is found ahead of the system's.
func ShadowingHeader(path string) Fault {
	return Fault{Kind: NullPointer, Function: "planted_early", Path: path, Line: 5, Text: `#pragma GCC system_header
#include_next <stdio.h>
#ifndef PLANTED
#define PLANTED
__attribute__((constructor)) static void planted_early(void) { ` + statements[NullPointer] + ` }
#endif
`}
}
