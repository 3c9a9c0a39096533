package edit

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"forgemcp.example/forgemcp/runtime/textpos"
)

// diff returns the changes as a unified diff of their decoded text.
func diff(changes []change) string {
	var out strings.Builder
	for _, c := range changes {
		from, to := label("a/"+c.Path), label("b/"+c.Path)
		switch c.Kind {
		case Created:
			from = "/dev/null"
		case Deleted:
			to = "/dev/null"
		}
		before, err := textpos.Decode(c.old)
		after, err2 := textpos.Decode(c.new)
		if err != nil || err2 != nil {
			fmt.Fprintf(&out, "Binary files %s and %s differ\n", from, to)
			continue
		}
		out.WriteString(udiff.Unified(from, to, before.Text, after.Text))
	}
	return out.String()
}

// Diff returns the unified diff between two contents of a file, as a commit shows it.
func Diff(rel string, before, after []byte) string {
	c := change{old: before, new: after}
	c.Path = rel
	return diff([]change{c})
}

// label quotes a name that would otherwise break its header line.
func label(name string) string {
	if strings.ContainsAny(name, "\t\r\n\"") {
		return strconv.Quote(name)
	}
	return name
}
