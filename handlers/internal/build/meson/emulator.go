package meson

import (
	"cmp"
	"context"
	"encoding/json"
	"path/filepath"
	"strings"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/handlers/internal/build/treefile"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/toolchain"
)

// wrapperScript prints the exe_wrapper, which Meson's introspection leaves out.
const wrapperScript = `import json, os
from mesonbuild import build
environment = build.load(os.getcwd()).environment
wrapper = environment.exe_wrapper
print(json.dumps(wrapper.get_command() if environment.need_exe_wrapper() and wrapper and wrapper.found() else None))
`

// Emulator implements [build.Emulated]. A project has one wrapper for all its targets.
func (t *Tree) Emulator(ctx context.Context, _ string) (command []string, err error) {
	setUp, _ := treefile.Read(filepath.Join(t.Dir, "meson-private", "cmd_line.txt"))
	if !strings.Contains(string(setUp), "\ncross_file") {
		return nil, nil
	}
	const script = stateDir + "/wrapper.py"
	c, err := t.command(ctx, toolchain.Meson)
	if err := cmp.Or(err, treefile.Store(t.Dir, script, []byte(wrapperScript))); err != nil {
		return nil, err
	}
	c.Args, c.Timeout = append(c.Args, "runpython", filepath.Join(t.Dir, script)), t.system.ConfigureTimeout
	stdout, stderr, _, err := t.system.Runner.Output(ctx, c)
	if err == nil && json.Unmarshal(stdout, &command) != nil {
		err = fault.New(errcode.ToolFailed, "Meson could not name the exe_wrapper: %s", stderr[max(0, len(stderr)-500):]).
			WithHint("if Meson was upgraded, project__build with the target reconfigure renews the tree")
	}
	return command, err
}
