//go:build !windows

package background

import (
	"errors"
	"os"
	"syscall"
)

// makePrivate makes a folder that only the user can enter. Whoever can reach a socket in it can run the project's
// code as the user, and whoever can put one there can forge answers.
func makePrivate(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	info, err := os.Lstat(dir)
	switch {
	case err != nil:
		return err
	case !info.IsDir() || int(info.Sys().(*syscall.Stat_t).Uid) != os.Geteuid():
		return errors.New("its folder in the state folder is not the user's own")
	case info.Mode().Perm() == 0o700:
		return nil
	}
	if err := os.Chmod(dir, 0o700); err != nil {
		return err
	}
	// Some file systems take any mode, and keep none.
	if info, err = os.Lstat(dir); err == nil && info.Mode().Perm() != 0o700 {
		return errors.New("its folder in the state folder cannot be made private")
	}
	return err
}
