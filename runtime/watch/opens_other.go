//go:build !linux

package watch

// Opens is never made here: macOS and Windows do not tell an ordinary user which files are opened.
type Opens struct{}

func NewOpens(string) *Opens           { return nil }
func (*Opens) AddFile(string)          {}
func (*Opens) AddFolder(string)        {}
func (*Opens) Drain(func(Access)) bool { return false }
func (*Opens) Close()                  {}
