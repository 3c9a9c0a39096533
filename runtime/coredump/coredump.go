// Package coredump writes the core file of a process that the caller has stopped with ptrace.
//
// The kernel's own dumps depend on the machine's settings, and a debugger may attach only to its own
// descendants where Yama is on. The server is an ancestor of every program that it runs, so it can always
// take the dump itself. The process then stands still for milliseconds, and a debugger reads the file later.
package coredump

// A Dump is a core file, and what is known of it without a debugger.
type Dump struct {
	File string
	// Program is the executable. Copy is a second name for it, in case a build tool deletes the first.
	Program, Copy string
	// Signal is empty for a process that was only sampled. Description gives the signal's cause.
	Signal, Description string
	// Overflow means that the signal came from running out of stack.
	Overflow bool
	// Threads counts the real threads in the file.
	Threads int
	// Recursion, unless it is zero, is how often one call is on the first thread's stack. The file's last
	// thread is then not a real one. It stands near the outer end of that stack, which a debugger would
	// take minutes to reach.
	Recursion int
}
