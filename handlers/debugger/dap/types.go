package dap

// Event holds the fields in use of every event's body.
type Event struct {
	Name string `json:"-"`

	// stopped
	Reason, Description string
	ThreadID            int64
	HitBreakpointIDs    []int
	// output
	Category, Output string
	// exited
	ExitCode int
	// process
	SystemProcessID int64
	// breakpoint
	Breakpoint Breakpoint
}

// Body holds the fields in use of every response's body.
type Body struct {
	Breakpoints []Breakpoint
	StackFrames []Frame
	Threads     []Thread
	Scopes      []Scope
	Variables   []Variable

	// evaluate
	Result, Type       string
	VariablesReference int64

	// The server's own request for a frame's declarations. EnteringLine
	// means that no instruction before the frame's belongs to its line.
	Declarations []Declaration
	EnteringLine bool

	// readMemory
	Data []byte

	Error struct{ Format string }
}

// Declaration is a frame's variable. Its line is 0 if it has a value all through the frame, as an argument does.
type Declaration struct {
	Name string
	Line int
	// Shape is "scalar" for a number, an enum or a pointer, "array" for an array of those, and else empty.
	Shape string
}

// Breakpoint is what became of a requested breakpoint.
type Breakpoint struct {
	ID, Line int
	Verified bool
	Message  string
	Source   Source
}

// Source is a file, as the debug information spells it.
type Source struct{ Path string }

// Frame is one call on a stack. Its column counts bytes.
type Frame struct {
	ID           int64
	Name         string
	Source       Source
	Line, Column int
}

// Thread is one of the program's threads.
type Thread struct {
	ID   int64
	Name string
}

// Scope is a group of a frame's variables.
type Scope struct {
	Name               string
	VariablesReference int64
}

// Variable is a named value. A reference other than 0 leads to its parts.
type Variable struct {
	Name, Type, Value  string
	VariablesReference int64
	// LLDB is sent by lldb-dap 18 to 20, also where it has no Python.
	LLDB struct{ Declaration struct{ Line int } } `json:"$__lldb_extensions"`
}
