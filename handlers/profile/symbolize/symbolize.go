// Package symbolize turns a recording's addresses into functions and lines, with the calls that were inlined.
package symbolize

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/handlers/internal/mangled"
	"forgemcp.example/forgemcp/handlers/internal/objects"
	"forgemcp.example/forgemcp/handlers/profile/cpu"
	"forgemcp.example/forgemcp/handlers/profile/record"
	"forgemcp.example/forgemcp/runtime/lazy"
)

// A Workspace tells the user's code from the rest.
type Workspace interface {
	// HasModule reports whether a program or library is the workspace's, so that its debug information is read.
	HasModule(path string) bool
	// Source returns a source file as results name it, and whether it is the workspace's.
	Source(path string) (name string, own bool)
}

// Profile symbolizes a recording. bare names the workspace's modules that ran and have no debug information.
func Profile(ctx context.Context, r *record.Recording, w Workspace) (stacks []cpu.Stack, bare []string, err error) {
	modules, frames := map[string]*module{}, make([][]*cpu.Frame, len(r.Addresses))
	for i, address := range r.Addresses {
		if ctx.Err() != nil {
			return nil, nil, ctx.Err()
		}
		m, known := modules[address.Module]
		if !known && w.HasModule(address.Module) {
			if m = openModule(address.Module, w); m.debug == nil {
				bare = append(bare, filepath.Base(address.Module))
			}
		}
		if modules[address.Module] = m; m != nil && m.debug != nil {
			frames[i] = m.frames(address)
		}
		if len(frames[i]) == 0 {
			frames[i] = []*cpu.Frame{bySymbol(address, m != nil && m.debug == nil)}
		}
	}
	for _, s := range r.Stacks {
		stack := cpu.Stack{Weight: s.Weight}
		for _, call := range s.Calls {
			stack.Frames = append(stack.Frames, frames[call]...)
		}
		stacks = append(stacks, stack)
	}
	slices.Sort(bare)
	return stacks, bare, nil
}

// libcAlias matches glibc's inner names for a function, and those of its versions for each processor.
var libcAlias = lazy.Regexp(`^(?:__GI_+|__libc_)(?:libc_|IO_)?(\w+)$|` +
	`^__(\w+?)_(?:avx|evex|sse|ssse|erms|fma|asimd|sve|generic)\w*$`)

// bySymbol describes an address that has no debug information.
func bySymbol(a record.Address, own bool) *cpu.Frame {
	module, name := filepath.Base(a.Module), functionName(a.Symbol)
	if m := libcAlias.Get().FindStringSubmatch(name); m != nil && !own {
		name = m[1] + m[2]
	}
	own = own && !strings.HasSuffix(a.Symbol, "@plt") && name != "_start" && name != "(below main)"
	f := cpu.Function{Name: cmp.Or(name, "["+strings.Trim(module, "[]")+"]"), File: module, Own: own}
	return &cpu.Frame{Function: f, File: module}
}

func functionName(symbol string) string { return shorten(objects.PlainName(symbol)) }

func shorten(name string) string {
	return strings.ReplaceAll(mangled.Shorten(name), "{lambda}::operator()", "{lambda}")
}
