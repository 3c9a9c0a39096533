//go:build !linux

package watch

// events is never made here: the notifications of macOS and Windows arrive
// late, so they cannot show that nothing has changed.
type events struct{}

func newEvents(string) *events                                         { return nil }
func (*events) add(string) bool                                        { return false }
func (*events) forget(func(string) bool)                               {}
func (*events) drain() (files, folders map[string]bool, complete bool) { return nil, nil, false }
func (*events) close()                                                 {}
