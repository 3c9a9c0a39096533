//go:build unix

package config

import (
	"testing"

	"github.com/spf13/pflag"
	"gotest.tools/v3/assert"
)

func TestPortableCommandsAndBuildFolders(t *testing.T) {
	c := New(pflag.NewFlagSet("", pflag.ContinueOnError), []string{"HOME=/home/me"})
	c.Workspace = "/src/app"
	for line, want := range map[string]string{
		"make -C /src/app V=1 TOKEN=made-up-1":   `make -C "$PWD" V=1 TOKEN="$TOKEN"`,
		`/home/me/bin/b -I/src/app "/src/app/x"`: `"$HOME"/bin/b -I"$PWD" "$PWD/x"`,
		"cd /src/app/sub && make":                `cd "$PWD"/sub && make`,
		`b /src/apple /x/src/app TOKEN="$TOKEN"`: `b /src/apple /x/src/app TOKEN="$TOKEN"`,
	} {
		got, _, err := c.Portable("build-command", line)
		assert.NilError(t, err)
		assert.Equal(t, got, want)
	}
	_, variables, _ := c.Portable("test-command", "API_KEY='made up 1' ./t")
	assert.DeepEqual(t, variables, []string{"API_KEY"})
	for _, line := range []string{"cd sub && /src/app/t", "sh -c '/src/app/t'", "t https://u:made-up@h.invalid"} {
		_, _, err := c.Portable("test-command", line)
		assert.ErrorContains(t, err, "--test-command could not be committed")
	}
	for dir, want := range map[string]string{"/src/app/../app-build": "../app-build", "/mnt/b": "/mnt/b", "b": "b"} {
		got, _, _ := c.Portable("build-dir", dir)
		assert.Equal(t, got, want)
	}
}
