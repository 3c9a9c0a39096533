package proc

// ShellStatus returns the exit status that a shell would give for a program's end.
func ShellStatus(r Result) int { return r.ExitCode }
