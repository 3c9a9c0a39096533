//go:build !linux

package coredump

// Supported reports whether dumps can be written on this system.
const Supported = false
