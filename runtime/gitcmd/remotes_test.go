package gitcmd

import (
	"slices"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"pgregory.net/rapid"

	"forgemcp.example/forgemcp/runtime/proc"
)

func TestPublicURL(t *testing.T) {
	for url, want := range map[string]string{
		"https://token@example.com/a.git":       "https://example.com/a.git",
		"https://example.com/a.git?key=a@b#c":   "https://example.com/a.git",
		"ssh://git@[::1]:22/a.git":              "ssh://git@[::1]:22/a.git",
		"ada@example.com:a.git":                 "example.com:a.git",
		"ada:secret@example.com:a.git":          "example.com:a.git",
		"hg::https://ada:secret@example.com/a":  "hg::https://example.com/a",
		"ext::tunnel --password secret https:/": "ext::...",
		"file:///home/ada/a.git":                ".../a.git",
		`C:\Users\ada\a.git`:                    ".../a.git",
		"ada:secret@/home/ada/a.git":            ".../a.git",
		"../a.git":                              "../a.git",
	} {
		assert.Check(t, PublicURL(url) == want, "%s gives %s", url, PublicURL(url))
	}
}

func TestNoPasswordIsPublic(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		password := rapid.StringMatching(`[S@:/?#%]{1,8}`).Draw(t, "password")
		assert.Equal(t, PublicURL("https://ada:"+password+"@example.com/a.git"), "https://example.com/a.git")
	})
}

func TestAConnectionKeepsAgentsAndNeverAsks(t *testing.T) {
	env := remoteEnvironment([]string{"SSH_AUTH_SOCK=agent", "GIT_SSH_COMMAND=ssh", "GIT_DIR=other", "GIT_ASKPASS=dialog", "SSH_ASKPASS_REQUIRE=force"}, Repository{})
	for name, want := range map[string]string{
		"SSH_AUTH_SOCK": "agent", "GIT_SSH_COMMAND": "ssh", "GIT_DIR": "", "GIT_ASKPASS": "", "GIT_TERMINAL_PROMPT": "0", "SSH_ASKPASS_REQUIRE": "never",
	} {
		assert.Check(t, proc.Getenv(env, name) == want, name)
	}
	assert.Assert(t, !slices.Contains(env, noProtocols))
}

func FuzzPublicURL(f *testing.F) {
	f.Add("hg::https://ada:secret@example.com/a?b")
	f.Fuzz(func(t *testing.T, url string) { assert.Assert(t, !strings.HasPrefix(PublicURL(url), "/")) })
}
