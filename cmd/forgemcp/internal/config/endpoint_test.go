package config

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/spf13/pflag"
	"gotest.tools/v3/assert"
)

func TestDebugServerIsOnLoopback(t *testing.T) {
	for text, want := range map[string]string{
		"3333": "127.0.0.1:3333", ":3333": "127.0.0.1:3333", "localhost:1": "127.0.0.1:1", "[::1]:2": "[::1]:2",
		"0.0.0.0:3333": "", "192.0.2.1:3333": "", "board.example:3333": "", "127.0.0.1": "", "127.0.0.1:0": "",
		"[::1%x]:2": "", "| sh": "", "127.0.0.1:1\nshell": "",
	} {
		var address string
		err := loopback(&address).set(text)
		assert.Equal(t, address, want, text)
		assert.Equal(t, err != nil, want == "", text)
	}
}

func TestDebugServerIsNotTheProjects(t *testing.T) {
	workspace, elsewhere := t.TempDir(), t.TempDir()
	resolve := func(folder string) error {
		file := filepath.Join(folder, "settings.json")
		assert.NilError(t, os.WriteFile(file, []byte(`{"debug_server": 3333}`), 0o644))
		flags := pflag.NewFlagSet("", pflag.ContinueOnError)
		c := New(flags, []string{"HOME=" + elsewhere})
		assert.NilError(t, flags.Parse([]string{"--workspace", workspace, "--config", file}))
		return c.Resolve()
	}
	assert.NilError(t, resolve(elsewhere))
	assert.ErrorContains(t, resolve(workspace), "settings file in the workspace")
}
