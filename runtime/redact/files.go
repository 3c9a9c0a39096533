package redact

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/runtime/lazy"
	"forgemcp.example/forgemcp/runtime/secretfile"
)

var (
	// quotedValue is a name and the string that follows it, as in a #define, an initialiser or JSON.
	quotedValue = lazy.Regexp(`(\w+)"?[\w\[\]]*[ \t]*[=:({]?\s*"((?:[^"\\\n]|\\.)+)"`)
	// plainValue is words, a number, an address, a version, flags or a path.
	plainValue = lazy.Regexp(`^(?:[A-Za-z]{1,15}(?: [A-Za-z]+)?|v?[\d.:,]+|[a-z]{2}_[A-Z]{2}\b.*|` +
		`[a-z+]+-\d+(?:\.\d+)*|localhost:\d+|(?:-|\.{0,2}/|~/|[A-Z]:\\).*)$`)
	wordRun = lazy.Regexp(`[A-Za-z0-9]{16,}`)
	// plainURL has only words and short numbers in its user and path, and no query, since each may hold a token.
	plainURL = lazy.Regexp(`^[\w+:.-]+://(?:[a-z_]{0,15}@|[^:/\s]*:[^\s@]*@)?[^/?#@\s]*` +
		`(?:[/._-]+[A-Z]?[a-z]{0,15}\d{0,4})*$`)

	settingWords = []string{
		"ARCH", "BRANCH", "CC", "CFLAGS", "COMPILER", "CONFIG", "CXX", "CXXFLAGS", "DATABASE", "DB", "DOMAIN",
		"FLAGS", "FORMAT", "GENERATOR", "HOME", "HOST", "HOSTNAME", "IMAGE", "LANG", "LEVEL", "LOCALE", "MODE",
		"OPTIONS", "PLATFORM", "PORT", "PREFIX", "PRESET", "PROJECT", "ROOT", "TAG", "TARGET", "TIMEZONE",
		"TRIPLET", "TYPE", "TZ", "USERNAME",
	}
)

// AddFile adds the values in a secret or denied file, whose absolute path is abs:
// those of a .env file, the lines of a private key, or else its quoted strings.
func (r *Redactor) AddFile(abs string, content []byte) {
	name, text := filepath.ToSlash(abs), string(content)
	var entries []string
	switch {
	case secretfile.IsEnv(name):
		entries = secretfile.DotEnv(text, func(string) string { return "" })
	case secretfile.Is(name, strings.NewReader(text)):
		if utf8.ValidString(text) {
			r.Add(path.Base(name), text)
		}
	default:
		for _, m := range quotedValue.Get().FindAllStringSubmatch(text, -1) {
			// A string with spaces is a message, unless its name says otherwise.
			if m[1] != "include" && (holdsSecret(m[1]) || !strings.Contains(m[2], " ")) {
				entries = append(entries, m[1]+"="+m[2])
			}
		}
	}
	for _, entry := range entries[:min(len(entries), limit.SecretValues)] {
		name, value, _ := strings.Cut(entry, "=")
		if (holdsSecret(name) || !isSetting(name, value)) && !namesFile(filepath.Dir(abs), value) {
			r.Add(name, value)
		}
		r.addURLPassword(name, value)
	}
}

// isSetting reports whether a value whose name suggests no secret is one that
// ordinary output would hold too.
func isSetting(name, value string) bool {
	isRandom := func(run string) bool { return strings.ContainsAny(run, "0123456789") }
	switch {
	case slices.ContainsFunc(wordRun.Get().FindAllString(value, -1), isRandom):
		return false
	case len(value) < shortestWord || plainValue.Get().MatchString(value):
		return true
	case strings.Contains(value, "://"):
		return plainURL.Get().MatchString(value) && !strings.Contains(strings.ToUpper(name), "HOOK")
	}
	last := strings.ToUpper(name[strings.LastIndexByte(name, '_')+1:])
	return slices.Contains(settingWords, last) || slices.Contains(publicWords, last)
}

// namesFile reports whether a value is the name of dir or of something in it,
// as a password for development often is. Redacting it would garble paths.
func namesFile(dir, value string) bool {
	if !filepath.IsLocal(value) {
		return false
	}
	_, err := os.Lstat(filepath.Join(dir, value))
	return err == nil || value == filepath.Base(dir)
}
