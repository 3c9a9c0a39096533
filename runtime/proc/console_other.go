//go:build !windows

package proc

import "golang.org/x/text/encoding"

// consoleCodePage is nil, since only Windows has one.
func consoleCodePage() encoding.Encoding { return nil }
