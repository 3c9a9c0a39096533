// Package staging holds the rules for what may be added to git's index: files
// that are named one by one, and never a private key or a new .env file.
package staging

import (
	"os"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/secretfile"
	"forgemcp.example/forgemcp/runtime/workfs"
)

// Check applies every rule to a path from a client, and returns its rel. The
// file need not exist, since a deletion is staged too.
func Check(files *workfs.FS, name string) (rel string, err error) {
	if rel, err = OneFile(files, name); err != nil {
		return "", err
	}
	if err := NoSecret(files, rel, files.Abs(rel)); err != nil {
		return "", err
	}
	return rel, nil
}

// NoSecret refuses a private key, and a .env file that git does not track yet. The
// caller has applied the path policy to abs, which an error calls rel.
func NoSecret(files *workfs.FS, rel, abs string) error {
	info, err := os.Lstat(abs)
	if err != nil {
		return nil
	}
	if secretfile.NamedLikeKey(rel) {
		return refuseSecret(rel, "is named like a private key")
	}
	if !info.Mode().IsRegular() {
		return nil // of a link, git stores only where it leads
	}
	file, err := os.Open(abs)
	if err != nil {
		return err
	}
	defer file.Close()
	holds, err := secretfile.HoldsKey(file)
	if holds {
		return refuseSecret(rel, "holds a private key")
	}
	if files.IsSecret(abs) {
		return refuseSecret(rel, "is an untracked .env file")
	}
	return err
}

// OneFile refuses what git would take for many files: a folder, or an option or
// a pattern that is not also a file's name. It returns the rel.
func OneFile(files *workfs.FS, name string) (rel string, err error) {
	if rel, err = files.Resolve(name); err != nil {
		return "", err
	}
	info, err := os.Lstat(files.Abs(rel))
	if err == nil && info.IsDir() || err != nil && (slices.Contains([]string{"-A", "--all", "-u", "--update"}, rel) || rel[0] == ':' || strings.ContainsAny(rel, "*?")) {
		return "", Broad(rel)
	}
	return rel, nil
}

// Broad is the refusal of a name that stands for many files.
func Broad(name string) error {
	return fault.New(errcode.PathDenied, "%.200q stands for many files, not one", name).WithHint("name each file; git__status lists them")
}

func refuseSecret(rel, why string) error {
	return fault.New(errcode.PathDenied, "%s %s, so it is not staged", rel, why).WithHint("add it to .gitignore; if it belongs in the repository, the user can stage it")
}
