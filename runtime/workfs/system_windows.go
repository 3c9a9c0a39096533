package workfs

const noFollow = 0

// mayWrite leaves ACLs to the write itself; the read-only attribute shows in the mode.
func mayWrite(string) bool { return true }
