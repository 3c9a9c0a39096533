package config

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"os"
	"os/user"
	"path/filepath"
	"runtime"
	"strings"
)

// Home returns the user's home folder, or "". Some hosts start the server
// without HOME.
func (c *Config) Home() string {
	if home := cmp.Or(c.Getenv("HOME"), c.Getenv("USERPROFILE")); home != "" {
		return home
	}
	if account, err := user.Current(); err == nil {
		return account.HomeDir
	}
	return ""
}

// absolute returns a path of the operator's, which may start with ~ or with a
// variable, as %NAME% or $NAME. A relative one starts at base.
func (c *Config) absolute(name, base string) string {
	first, rest, _ := strings.Cut(strings.ReplaceAll(name, `\`, "/"), "/")
	start := first
	if first == "~" {
		start = cmp.Or(c.Home(), first)
	} else if variable := strings.Trim(first, "%${}"); variable != first {
		start = cmp.Or(c.Getenv(variable), first)
	}
	if name = filepath.Clean(start + "/" + rest); !filepath.IsAbs(name) {
		name, _ = filepath.Abs(filepath.Join(base, name))
	}
	return name
}

func (c *Config) defaultFolders() {
	if c.ConfigDir != "" && c.StateDir != "" {
		return
	}
	home := cmp.Or(c.Home(), filepath.Join(os.TempDir(), fmt.Sprint("forgemcp-", os.Getuid())))
	under := func(variable, inHome string) string {
		if folder := c.Getenv(variable); filepath.IsAbs(folder) {
			return filepath.Join(folder, "forgemcp")
		}
		return filepath.Join(home, inHome, "forgemcp")
	}
	settings, state := under("XDG_CONFIG_HOME", ".config"), under("XDG_STATE_HOME", ".local/state")
	switch runtime.GOOS {
	case "windows":
		settings, state = under("APPDATA", "AppData/Roaming"), under("LOCALAPPDATA", "AppData/Local")
	case "darwin":
		settings = filepath.Join(home, "Library/Application Support/forgemcp")
		state = filepath.Join(settings, "state")
	}
	c.ConfigDir, c.StateDir = cmp.Or(c.ConfigDir, settings), cmp.Or(c.StateDir, state)
}

// WorkspaceStateDir returns the folder for what is stored about one workspace,
// given its root with links resolved.
func (c *Config) WorkspaceStateDir(root string) string {
	sum := sha256.Sum256([]byte(root))
	return filepath.Join(c.StateDir, "workspaces", hex.EncodeToString(sum[:8]))
}

// CopiesDir returns the folder for the copies of a workspace's sources that are built outside it. Few
// Makefiles work below a folder with a space in its name, and the state folder of macOS has one.
func (c *Config) CopiesDir(root string) string {
	state := c.WorkspaceStateDir(root)
	cache := c.Getenv("XDG_CACHE_HOME")
	if runtime.GOOS == "darwin" {
		cache = filepath.Join(c.Home(), "Library/Caches")
	} else if !filepath.IsAbs(cache) {
		cache = filepath.Join(c.Home(), ".cache")
	}
	if strings.Contains(state, " ") && filepath.IsAbs(cache) && !strings.Contains(cache, " ") &&
		runtime.GOOS != "windows" {
		return filepath.Join(cache, "forgemcp", "trees", filepath.Base(state))
	}
	return filepath.Join(state, "trees")
}

// RelaysDir returns the folder with the relays' addresses and tokens.
func (c *Config) RelaysDir() string { return filepath.Join(c.ConfigDir, "relays") }

// OAuthDir returns the folder with the tokens for other MCP servers.
func (c *Config) OAuthDir() string { return filepath.Join(c.StateDir, "mcp-auth") }
