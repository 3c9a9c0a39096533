//go:build linux || darwin

package workfs

import "golang.org/x/sys/unix"

const noFollow = unix.O_NOFOLLOW

func mayWrite(abs string) bool { return unix.Access(abs, unix.W_OK) == nil }
