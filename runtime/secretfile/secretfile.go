// Package secretfile recognises .env files and private keys, and reads the values in them.
// Whether git tracks such a file, and so whether it is a secret, is the caller's question.
package secretfile

import (
	"bytes"
	"errors"
	"io"
	"path"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/runtime/lazy"
)

var (
	keyExtensions = []string{".pem", ".key", ".pfx", ".p12", ".ppk", ".jks", ".keystore"}
	keyNames      = []string{"id_rsa", "id_dsa", "id_ecdsa", "id_ed25519", "id_ecdsa_sk", "id_ed25519_sk"}
	templateWords = []string{
		"example", "examples", "sample", "template", "tmpl", "tpl", "dist", "default", "defaults", "schema", "in",
	}
	// Code may hold a key for its tests, and must stay editable.
	codeExtensions = []string{
		".c", ".cc", ".cpp", ".cxx", ".cppm", ".ixx", ".h", ".hh", ".hpp", ".hxx", ".inl", ".ipp", ".m", ".mm",
		".cu",
	}

	// A header counts when a line break, written or escaped, or the key itself
	// follows. Code that only looks for the header is no key.
	keyHeader = lazy.Regexp(`-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----` +
		`(?:[ \t]{0,8}[\r\n]|\\[rn]|[ "]{0,8}[A-Za-z0-9+/]{32})`)
	keyBody  = lazy.Regexp(`(?s)-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----[^.]{0,200}?[A-Za-z0-9+/]{40}`)
	puttyKey = lazy.Regexp(`^PuTTY-User-Key-File-\d`)
)

const (
	// longestHeader is more than keyHeader can match.
	longestHeader = 256
	// headSize is how far into a file of any name a key is looked for.
	headSize = 8 << 10
)

func baseOf(name string) string { return strings.ToLower(path.Base(name)) }

func isTemplate(base string) bool {
	words := strings.FieldsFunc(base, func(r rune) bool { return r == '.' || r == '-' || r == '_' })
	return len(words) > 1 && (slices.Contains(templateWords, words[len(words)-1]) ||
		words[len(words)-1] == "env" && slices.Contains(templateWords, words[len(words)-2]))
}

// IsCode reports whether a path with / names C or C++ code, which is never taken for a secret.
func IsCode(name string) bool { return slices.Contains(codeExtensions, path.Ext(baseOf(name))) }

// IsEnv reports whether a path with / names a file such as .env, .env.local or
// prod.env, and not a template such as .env.example.
func IsEnv(name string) bool {
	base := strings.TrimSuffix(baseOf(name), "~")
	rest, starts := strings.CutPrefix(base, ".env")
	named := path.Ext(base) == ".env" || starts && (rest == "rc" || strings.IndexAny(rest, ".-_") == 0)
	return named && !isTemplate(base) && !IsCode(base)
}

// NamedLikeKey reports whether a path with / has a name that private keys have.
func NamedLikeKey(name string) bool {
	base := baseOf(name)
	return slices.Contains(keyNames, base) || slices.Contains(keyExtensions, path.Ext(base))
}

// Named reports whether a file's name alone suggests a secret.
func Named(name string) bool { return IsEnv(name) || NamedLikeKey(name) }

// Is reports whether a file is a .env file or a private key. A .pem file may be
// a certificate, and a key may have any name, so the content has a say.
func Is(name string, content io.ReaderAt) bool {
	switch base := baseOf(name); {
	case IsCode(base) || isTemplate(base):
		return false
	case path.Ext(base) == ".pem":
		holds, err := HoldsKey(io.NewSectionReader(content, 0, 1<<20))
		return holds || err != nil
	case Named(base):
		return true
	}
	head := make([]byte, headSize)
	n, _ := content.ReadAt(head, 0)
	head = head[:n]
	return bytes.Contains(head, []byte("PRIVATE KEY")) && keyBody.Get().Match(head) ||
		bytes.HasPrefix(head, []byte("PuTTY")) && puttyKey.Get().Match(head)
}

// MayBeKey reports whether a file is named like a private key, or has the header
// of one anywhere. It errs on the side of keeping a file out of git.
func MayBeKey(name string, content []byte) bool {
	return NamedLikeKey(name) || keyHeader.Get().Match(content) ||
		puttyKey.Get().Match(content[:min(len(content), longestHeader)])
}

// HoldsKey looks for a key's header in a file of any size, a piece at a time.
func HoldsKey(r io.Reader) (bool, error) {
	buffer := make([]byte, 64<<10)
	for kept := 0; ; kept = copy(buffer, buffer[len(buffer)-longestHeader:]) {
		n, err := io.ReadFull(r, buffer[kept:])
		if piece := buffer[:kept+n]; keyHeader.Get().Match(piece) || kept == 0 && puttyKey.Get().Match(piece) {
			return true, nil
		}
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return false, nil
		} else if err != nil {
			return false, err
		}
	}
}
