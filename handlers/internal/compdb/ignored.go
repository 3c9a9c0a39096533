package compdb

import (
	"slices"
	"strings"

	"forgemcp.example/forgemcp/runtime/lazy"
)

// harmlessFlag matches the -f and -m options that are known to change only messages or machine code.
var harmlessFlag = lazy.Regexp(`^-f(?:no-)?(?:diagnostics|message-length|max-errors|show-|color|lto|fat-lto|use-l|` +
	`profile|test-coverage|(?:function|data)-sections|omit-frame|\w+-prefix-map|debug|var-tracking|plt|ident|` +
	`semantic-interposition|visibility-inlines|(?:asynchronous-)?unwind|stack-(?:clash|usage)|cf-protection|` +
	`sanitize-|unroll|tree-|inline-|optimize-sibling|strict-overflow|delete-null|pch|modules-ts|coroutines|concepts)|` +
	`^-m(?:tune=|(?:no-)?omit-leaf)`)

// IgnoredFlags returns the options of another compiler that Clang's
// tools are not given, and that may change what the code means.
func (u *Unit) IgnoredFlags() (flags []string) {
	for _, o := range u.flags.options {
		isFeature := strings.HasPrefix(o.name, "-f") || strings.HasPrefix(o.name, "-m") && o.name != "-mllvm"
		if isFeature && !u.ByClang() && u.flags.translate(*o) == nil && !harmlessFlag.Get().MatchString(o.name) &&
			!slices.Contains(flags, o.name) {
			flags = append(flags, o.name)
		}
	}
	return flags
}
