// Package config reads mcp.json, which names the other MCP servers that calls
// may be forwarded to. Reading it starts nothing and connects to nothing.
package config

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/tailscale/hujson"

	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/runtime/lazy"
)

// Source says which file an entry is from.
type Source string

// The two files.
const (
	Global  Source = "global"
	Project Source = "project"
)

// The transports. An SSE entry is read as disabled, so that one in a pasted file
// does not take the others with it.
const (
	Stdio = "stdio"
	HTTP  = "streamable-http"
	SSE   = "sse"
)

// Server is one entry. Members that only other hosts know are ignored.
type Server struct {
	Name   string `json:"-"`
	Source Source `json:"-"`
	// Untrusted marks an entry of a project's file that no person has trusted.
	Untrusted bool `json:"-"`
	Disabled  bool `json:"disabled"`

	// Transport is Stdio or HTTP. It may be anything in an entry that is disabled.
	Transport string `json:"transport"`
	// TimeoutSeconds is how long the server may be silent; zero is the default.
	TimeoutSeconds float64 `json:"timeoutSeconds"`

	Command string    `json:"command"`
	Args    []string  `json:"args"`
	Env     Variables `json:"env"`
	Dir     string    `json:"cwd"`

	URL     string    `json:"url"`
	Headers Variables `json:"headers"`
	OAuth   OAuth     `json:"oauth"`
}

// Variables are an entry's env or headers. A number or a boolean is taken as it
// is written, so 1.10 keeps its zero.
type Variables map[string]string

// UnmarshalJSONFrom implements json.UnmarshalerFrom.
func (v *Variables) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	asWritten := json.UnmarshalFromFunc(func(decoder *jsontext.Decoder, text *string) error {
		if kind := decoder.PeekKind(); kind != '0' && kind != 't' && kind != 'f' {
			return errors.ErrUnsupported
		}
		value, err := decoder.ReadValue()
		*text = string(value)
		return err
	})
	return json.UnmarshalDecode(decoder, (*map[string]string)(v), json.WithUnmarshalers(asWritten))
}

// OAuth says how to identify ourselves to an HTTP server's authorization
// server. With none of it set, the client registers itself.
type OAuth struct {
	ClientMetadataURL string `json:"clientMetadataUrl"`
	CallbackPort      int    `json:"callbackPort"`
	ClientID          string `json:"clientId"`
	ClientSecret      string `json:"clientSecret"`
}

// UsesOAuth reports whether the server is on HTTP and has no credential of its own.
func (s Server) UsesOAuth() bool {
	for name := range s.Headers {
		if strings.EqualFold(name, "Authorization") {
			return false
		}
	}
	return s.Transport == HTTP
}

// entry adds the spellings of other hosts.
type entry struct {
	Server
	Type      string `json:"type"`
	HTTPURL   string `json:"httpUrl"`
	ServerURL string `json:"serverUrl"`
}

var (
	validName = lazy.Regexp(`^[A-Za-z0-9][A-Za-z0-9_. @/-]{0,63}$`)
	reference = lazy.Regexp(`\$\{(?:env:)?(\w+)(:-[^}]*)?\}`)
)

// Parse returns a file's entries by name. One bad entry makes the file bad.
// variable gives the value of ${NAME}, or "" to leave that as it is, or to take the
// default of ${NAME:-default}. An error quotes no value, since any may be a credential.
func Parse(data []byte, source Source, variable func(name string) string) (map[string]Server, error) {
	var file struct {
		Servers map[string]entry `json:"servers"`
		Pasted  map[string]entry `json:"mcpServers"`
	}
	data = bytes.TrimPrefix(data, []byte("\uFEFF"))
	// VS Code allows comments and trailing commas.
	if standard, err := hujson.Standardize(bytes.Clone(data)); err == nil {
		data = standard
	}
	if err := json.Unmarshal(data, &file); err != nil {
		return nil, explain(data, err)
	}
	entries := map[string]entry{}
	maps.Copy(entries, file.Pasted)
	maps.Copy(entries, file.Servers)
	servers := map[string]Server{}
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		s := entries[name].resolve(variable)
		s.Name, s.Source = name, source
		if err := s.check(); err != nil {
			return nil, fmt.Errorf("the server %.80q %w", name, err)
		}
		servers[name] = s
	}
	return servers, nil
}

func explain(data []byte, err error) error {
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return fmt.Errorf("line %d is not valid JSON", 1+bytes.Count(data[:min(int(syntax.ByteOffset), len(data))], []byte("\n")))
	}
	if semantic, ok := errors.AsType[*json.SemanticError](err); ok && semantic.JSONPointer != "" {
		return fmt.Errorf("%.200q has the wrong type", semantic.JSONPointer)
	}
	return errors.New("it is not a JSON object")
}

func (e entry) resolve(variable func(string) string) Server {
	expand := func(text string) string {
		return reference.Get().ReplaceAllStringFunc(text, func(match string) string {
			m := reference.Get().FindStringSubmatch(match)
			if otherwise, given := strings.CutPrefix(m[2], ":-"); given {
				return cmp.Or(variable(m[1]), otherwise)
			}
			return cmp.Or(variable(m[1]), match)
		})
	}
	s := e.Server
	s.URL = cmp.Or(s.URL, e.HTTPURL, e.ServerURL)
	for _, text := range []*string{&s.Command, &s.Dir, &s.URL, &s.OAuth.ClientID, &s.OAuth.ClientSecret} {
		*text = expand(*text)
	}
	for i, argument := range s.Args {
		s.Args[i] = expand(argument)
	}
	for _, values := range []Variables{s.Env, s.Headers} {
		for name, value := range values {
			values[name] = expand(value)
		}
	}
	switch s.Transport = cmp.Or(s.Transport, e.Type); {
	case s.Transport == "" && s.Command != "":
		s.Transport = Stdio
	case s.Transport == "" && s.URL != "", s.Transport == "http", s.Transport == "streamableHttp", s.Transport == "streamable_http":
		s.Transport = HTTP
	case s.Transport == SSE:
		s.Disabled = true
	}
	return s
}

func (s Server) check() error {
	address, err := url.Parse(s.URL)
	switch {
	case !validName.Get().MatchString(s.Name):
		return errors.New("needs a name of at most 64 letters, digits, - and _")
	case s.Disabled:
	case s.Transport == "", s.Command != "" && s.URL != "":
		return errors.New("needs either command or url")
	case s.Transport != Stdio && s.Transport != HTTP:
		return errors.New("has a transport other than stdio and streamable-http")
	case s.Transport == Stdio && s.Command == "":
		return errors.New("needs a command")
	case s.Transport == HTTP && (err != nil || address.Host == "" || address.User != nil || address.Scheme != "http" && address.Scheme != "https"):
		return errors.New("needs an http or https url, without a user or password")
	case s.TimeoutSeconds < 0 || s.TimeoutSeconds > limit.MaxWait.Seconds():
		return fmt.Errorf("needs a timeoutSeconds of at most %v", limit.MaxWait.Seconds())
	case s.OAuth.CallbackPort < 0 || s.OAuth.CallbackPort > 65535:
		return errors.New("has an oauth.callbackPort that is no port")
	}
	return nil
}
