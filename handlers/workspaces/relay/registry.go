// Package relay calls tools on another `forgemcp serve`, which the operator has
// registered under an alias.
package relay

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/lazy"
	"forgemcp.example/forgemcp/runtime/redact"
	"forgemcp.example/forgemcp/runtime/statefile"
)

const formatVersion = 1

var (
	validAlias = lazy.Regexp(`^[a-z0-9][a-z0-9_-]{0,31}$`)
	validToken = lazy.Regexp(`^[!-~]{16,512}$`)
)

// Registry is a folder with a private file for each relay. It keeps nothing in
// memory, so a change holds at once in a server that is running.
type Registry struct {
	Dir string
	// Secrets learns each token that is read.
	Secrets *redact.Redactor
	// Version is this program's.
	Version string
}

type entry struct {
	Version int    `json:"version"`
	URL     string `json:"url"`
	Token   string `json:"token"`
}

func (r Registry) path(alias string) string { return filepath.Join(r.Dir, alias+".json") }

// Aliases returns the names of the relays, sorted.
func (r Registry) Aliases() (aliases []string) {
	entries, _ := os.ReadDir(r.Dir)
	for _, e := range entries {
		if alias, isEntry := strings.CutSuffix(e.Name(), ".json"); isEntry && validAlias.Get().MatchString(alias) {
			aliases = append(aliases, alias)
		}
	}
	return aliases
}

// Get returns a registered relay. It connects to nothing.
func (r Registry) Get(alias string) (*Server, error) {
	if !validAlias.Get().MatchString(alias) {
		return nil, r.notFound(alias)
	}
	data, err := os.ReadFile(r.path(alias))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, r.notFound(alias)
	}
	var e entry
	if err == nil && json.Unmarshal(data, &e) == nil && e.Version == formatVersion {
		if server, err := r.New(alias, e.URL, e.Token); err == nil {
			return server, nil
		}
	}
	return nil, fault.New(errcode.RelayNotFound, "the entry of the relay %s is unreadable, or from a newer ForgeMCP", alias)
}

func (r Registry) notFound(alias string) error {
	err := fault.New(errcode.RelayNotFound, "there is no relay %.80q", alias)
	if aliases := r.Aliases(); len(aliases) > 0 {
		return err.WithHint("the relays are: %s", strings.Join(aliases, ", "))
	}
	return err
}

// New checks what the operator gave, and returns a relay that is not registered yet.
func (r Registry) New(alias, address, token string) (*Server, error) {
	endpoint, err := Endpoint(alias, address)
	if err != nil {
		return nil, err
	}
	if !validToken.Get().MatchString(token) {
		return nil, errors.New("that is not a token; `forgemcp token` prints it on the relay's machine")
	}
	r.Secrets.Add("RELAY_TOKEN", token)
	return &Server{Alias: alias, URL: endpoint, token: token, version: r.Version, patience: limit.RelaySilence}, nil
}

// Endpoint checks an alias, and returns the URL for a port, a host and port, or
// a URL. Only loopback will do, since nothing encrypts the token on its way.
func Endpoint(alias, address string) (string, error) {
	if !validAlias.Get().MatchString(alias) {
		return "", errors.New("an alias has up to 32 small letters, digits, - and _")
	}
	if _, err := strconv.Atoi(address); err == nil {
		address = "127.0.0.1:" + address
	}
	if !strings.Contains(address, "://") {
		address = "http://" + address
	}
	u, err := url.Parse(address)
	if err != nil {
		u = &url.URL{}
	}
	port, _ := strconv.ParseUint(u.Port(), 10, 17)
	host := map[string]string{"127.0.0.1": "127.0.0.1", "localhost": "127.0.0.1", "::1": "::1"}[strings.ToLower(u.Hostname())]
	if path := strings.Trim(u.Path, "/"); u.Scheme != "http" || host == "" || port == 0 || port > 65535 || u.User != nil || path != "" && path != "mcp" {
		return "", errors.New("a relay's address is a port of this machine, or http://127.0.0.1:PORT/mcp; " +
			"reach another machine through a tunnel, such as ssh -N -L 47124:127.0.0.1:47123 HOST")
	}
	return fmt.Sprintf("http://%s/mcp", net.JoinHostPort(host, fmt.Sprint(port))), nil
}

// Add registers a relay, in place of any with its alias.
func (r Registry) Add(s *Server) error {
	return statefile.WriteJSON(r.path(s.Alias), entry{Version: formatVersion, URL: s.URL, Token: s.token})
}

// Remove forgets a relay and its token.
func (r Registry) Remove(alias string) error {
	if !validAlias.Get().MatchString(alias) {
		return r.notFound(alias)
	}
	err := os.Remove(r.path(alias))
	if errors.Is(err, fs.ErrNotExist) {
		return r.notFound(alias)
	}
	return err
}
