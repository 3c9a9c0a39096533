// Package lazy keeps work out of start-up.
package lazy

import (
	"regexp"
	"sync"
)

// A Pattern is a regular expression that is compiled on first use. A package-level regexp.MustCompile would run at
// every start of the server and of each process keeper.
type Pattern struct {
	text     string
	once     sync.Once
	compiled *regexp.Regexp
}

// Regexp returns a pattern. The compiler turns a call with a constant into data, so that a package with such
// variables runs no code at start, and none of its pages are brought into memory.
func Regexp(text string) *Pattern { return &Pattern{text: text} }

// Get returns the compiled expression.
func (p *Pattern) Get() *regexp.Regexp {
	p.once.Do(func() { p.compiled = regexp.MustCompile(p.text) })
	return p.compiled
}
