package gitcmd

import (
	"context"
	"path"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/runtime/lazy"
)

var (
	remoteLine = lazy.Regexp(`(?m)^([^\t\n]+)\t(.+) \((fetch|push)\)(?: \[.*\])?$`)
	wellFormed = lazy.Regexp(`^(?:[^/?#@]*@)?[\w-]+\.[\w.-]+(?::\d+)?/[^?#]*`)
	quotedURL  = lazy.Regexp(`[a-z][a-z0-9+.-]*://[^\s']+`)
)

// A Remote is a configured remote. Its URLs have been through PublicURL.
type Remote struct {
	Name, URL string
	// PushURLs are those that differ from URL.
	PushURLs []string
}

// Remotes returns the remotes that have a URL, in name order.
func (g *Git) Remotes(ctx context.Context) (remotes []Remote, err error) {
	text, err := g.Output(ctx, "remote", "--verbose")
	for _, line := range remoteLine.Get().FindAllStringSubmatch(text, -1) {
		name, url := line[1], PublicURL(line[2])
		if last := len(remotes) - 1; last < 0 || remotes[last].Name != name {
			remotes = append(remotes, Remote{Name: name, URL: url})
		} else if url != remotes[last].URL {
			remotes[last].PushURLs = append(remotes[last].PushURLs, url)
		}
	}
	return remotes, err
}

// PublicURL returns a remote's address without what could be a credential (the
// user, the password, the query) or a path on this machine. It does not parse
// strictly, since a malformed URL holds the same secrets.
func PublicURL(url string) string {
	if helper, address, found := strings.Cut(url, "::"); found && !strings.ContainsAny(helper, "/:@[") {
		if helper == "ext" || !strings.Contains(address, "://") {
			return helper + "::..."
		}
		return helper + "::" + PublicURL(address)
	}
	scheme, rest, hasScheme := strings.Cut(url, "://")
	slashed := strings.ReplaceAll(url, `\`, "/")
	switch colon := strings.IndexByte(url, ':'); {
	case scheme == "file", strings.HasPrefix(slashed, "/"), strings.HasPrefix(url, "~"), colon == 1 && !hasScheme && strings.HasPrefix(slashed[1:], ":/"):
		return ".../" + path.Base(slashed)
	case hasScheme:
		return scheme + "://" + withoutSecrets(rest)
	case colon < 0 || strings.Contains(slashed[:colon], "/"):
		return url // a relative path
	}
	address := withoutSecrets(url) // host:path
	if strings.HasPrefix(address, "/") {
		return ".../" + path.Base(address) // there was no host after the "@"
	}
	return address
}

// withoutSecrets keeps only the user "git", which hosts give to everyone.
func withoutSecrets(address string) string {
	user := ""
	// An "@" ends the credentials, unless it is in the query of a well-formed URL.
	if beforeQuery := wellFormed.Get().FindString(address); beforeQuery != "" {
		address = beforeQuery
	}
	if at := strings.LastIndexByte(address, '@'); at >= 0 {
		if address[:at] == "git" {
			user = "git@"
		}
		address = address[at+1:]
	}
	if query := strings.IndexAny(address, "?#"); query >= 0 {
		address = address[:query]
	}
	return user + address
}

// remoteEnvironment is for a command that connects. It keeps the user's agents,
// proxies and credential helpers, and turns off every way to ask for a password.
// ssh has no terminal to ask on.
func remoteEnvironment(server []string, repo Repository) []string {
	kept := slices.DeleteFunc(slices.Clone(server), func(entry string) bool {
		name, _, _ := strings.Cut(strings.ToUpper(entry), "=")
		return strings.HasPrefix(name, "GIT_") && !slices.ContainsFunc([]string{"GIT_SSH", "GIT_SSL_", "GIT_PROXY_"}, func(prefix string) bool {
			return strings.HasPrefix(name, prefix)
		})
	})
	own := slices.DeleteFunc(environment(server, repo), func(entry string) bool { return entry == noProtocols })
	return slices.Concat(kept, own, []string{"GIT_ASKPASS=", "SSH_ASKPASS_REQUIRE=never", "GCM_INTERACTIVE=never"})
}
