package workfs

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"syscall"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/secretfile"
)

// A secret file is a .env file or a private key that git does not track. Unlike a
// denied path it is listed, and may be created; only its content is kept back.

// ErrSecret says why a secret file is not read.
var ErrSecret = errors.New("an untracked .env file or private key")

// SecretError is the refusal of a secret file.
func SecretError(rel string) error {
	return fault.New(errcode.PathDenied, "%s is %v", rel, ErrSecret).
		WithHint("ask the user for what you need of it; only the operator can pass --allow-secret-files")
}

func (w *FS) tracks(abs string) bool { return w.options.Tracks != nil && w.options.Tracks(abs) }

// Tracks reports whether git tracks a rel, or anything in that folder.
func (w *FS) Tracks(rel string) bool { return w.tracks(w.Abs(rel)) }

// isSecret judges an open file by the name it was asked for, by its own, and by those of the links to it.
func (w *FS) isSecret(p place, file *os.File, links func() map[string][]string) bool {
	if w.options.AllowSecrets {
		return false
	}
	isAs := func(name string) bool { return secretfile.Is(name, file) }
	return (isAs(p.target) || p.rel != p.target && isAs(p.rel) ||
		!secretfile.IsCode(p.target) && slices.ContainsFunc(links()[p.target], isAs)) && !w.Tracks(p.target)
}

// IsSecret reports whether a rel, or any absolute path, leads to a secret file.
func (w *FS) IsSecret(name string) bool { return w.leadsToSecret(name, w.secretLinks) }

// SecretCheck returns IsSecret for one pass over many files. It looks for links only once.
func (w *FS) SecretCheck() func(name string) bool {
	links := sync.OnceValue(w.secretLinks)
	return func(name string) bool { return w.leadsToSecret(name, links) }
}

func (w *FS) leadsToSecret(name string, links func() map[string][]string) bool {
	if w.options.AllowSecrets {
		return false
	}
	abs := w.Abs(name)
	if info, err := os.Stat(abs); err != nil || !info.Mode().IsRegular() {
		return false
	}
	file, err := os.OpenFile(abs, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return false
	}
	defer file.Close()
	return w.isSecret(place{w.nameOf(abs), w.nameOf(Target(abs))}, file, links)
}

// WasSecret is IsSecret for a rel in git's history, where a stash or a careless
// commit may have put a secret file. It goes by the name alone.
func (w *FS) WasSecret(rel string) bool {
	return !w.options.AllowSecrets && secretfile.Named(rel) && !w.tracks(w.Abs(rel))
}

// AllowsSecrets reports whether the operator lets tools have secret files.
func (w *FS) AllowsSecrets() bool { return w.options.AllowSecrets }

// Conceals reports whether the text of a file must not come back in what a
// program prints. It takes a rel, or any absolute path.
func (w *FS) Conceals(name string) bool {
	abs := w.Abs(name)
	if w.Restricted() && slices.ContainsFunc(spellingsOf(abs), func(abs string) bool {
		rel, inside := w.Rel(abs)
		return w.denies(abs) || inside && !w.MayRead(rel)
	}) {
		return true
	}
	return secretfile.Named(filepath.ToSlash(abs)) && w.IsSecret(abs)
}
