package mcptest

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
)

// The commands in this file spare a scenario the use of sh, which Windows lacks.

func fileCommand(
	least int, run func(*testscript.TestScript, []string),
) func(*testscript.TestScript, bool, []string) {
	return command(least, func(_ *scenario, ts *testscript.TestScript, args []string) { run(ts, args) })
}

func write(ts *testscript.TestScript, args []string) {
	text, err := strconv.Unquote(`"` + strings.ReplaceAll(args[1], `"`, `\"`) + `"`)
	ts.Check(err)
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(text), 0o666))
}

func seq(ts *testscript.TestScript, args []string) {
	count, err := strconv.Atoi(args[0])
	ts.Check(err)
	var text []byte
	for i := range count {
		text = fmt.Appendln(text, i+1)
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[1]), text, 0o666))
}

func backdate(ts *testscript.TestScript, paths []string) {
	for _, path := range paths {
		ts.Check(os.Chtimes(ts.MkAbs(path), time.Time{}, time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)))
	}
}
