package objects

import "strings"

// PlainName returns the qualified name of the function that a symbol stands for, without template
// arguments, parameters or a compiler's suffix. A name that is not mangled only loses the suffix.
func PlainName(symbol string) string {
	d := describe(symbol)
	return strings.Join(append(d.Scopes, d.Name), "::")
}
