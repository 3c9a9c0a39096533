package spec

import (
	"list"
	"strings"
)

limits: {
	debug_wait: {value: 10, unit: "seconds", doc: "How long a debugger call waits for the program to stop, unless it has wait_seconds."}
	debug_request: {value: 45, unit: "seconds", doc: "How long a debug adapter may take over one request before its session is ended."}
	debug_message: {value: 64 * MiB, unit: "bytes", doc: "The size of a message from a debug adapter."}
	debug_output: {value: 256 * KiB, unit: "bytes", doc: "The latest output of a debugged program that is kept."}
	debug_events: {value: 2000, unit: "count", doc: "The latest events of a debug session that are kept."}
	debug_depth: {value: 10000, unit: "count", doc: "The frames of a stack that can be reached."}
	debug_expression: {value: 1000, unit: "bytes", doc: "The length of an expression, a condition or a log message."}
	debug_map_scan: {value: 1000, unit: "count", doc: "The entries of a map that are searched for a key."}
	debug_event_page: {value: 28 * KiB, unit: "bytes", doc: "The size of the events that one call returns."}
	debug_threads: {value: 64, unit: "count", doc: "The threads whose stacks are looked at."}
	debug_thread_places: {value: 8, unit: "count", doc: "The places of other threads that a stop shows."}
	debug_frames_searched: {value: 100, unit: "count", doc: "The frames of a stack that are searched for those in the workspace."}
	debug_stop_frames: {value: 10, unit: "count", doc: "The frames that a stop shows, after folding."}
	debug_stop_locals: {value: 40, unit: "count", doc: "The locals that a stop shows."}
	debug_preview_depth: {value: 2, unit: "count", doc: "The levels of members in the preview of a value."}
	debug_preview_parts: {value: 8, unit: "count", doc: "The members or elements in the preview of a value."}
	debug_value: {value: 200, unit: "bytes", doc: "The length of a value in a list."}
	debug_registers: {value: 48, unit: "count", doc: "The registers of a frame that are shown."}
	debug_instructions: {value: 100, unit: "count", doc: "The instructions that one call disassembles."}
	debug_memory: {value: 1024, unit: "bytes", doc: "The memory that one call dumps."}
	debug_code_compared: {value: 64 * KiB, unit: "bytes", doc: "The code, and the constants, of a program that are compared with what a debug server's target holds."}
	debug_result: {value: 4100, unit: "bytes", doc: "The length of one value that was asked for."}
}

errors: {
	debugger_invalid_state: {
		doc:  "There is no debug session, or its program is not in the state that the tool needs."
		hint: "debugger__status says where the program is"
	}
	debugger_failed: {
		doc:  "The debug adapter could not start the program, died or stopped answering. The program was ended."
		hint: "debugger__launch starts a new session; debugger__list_adapters shows the other adapters"
	}
	expression_refused: {
		doc:  "An expression could change the program or reach the debugger's own commands."
		hint: "use variable paths, comparisons and arithmetic; calls and assignments need the operator's --allow-debugger-calls"
	}
	evaluation_failed: {
		doc:  "An expression has no value in this frame."
		hint: "debugger__variables lists the frame's variables; pass frame_id for another frame"
	}
}

// A variable, a member or an element.
#Variable: {
	name!: string
	type!: string
	// Containers and structs show their first few parts.
	value!: string
	// For debugger__variables, when it has parts.
	variables_id?: string
}

#DebugFrame: {
	#Frame
	frame_id?: string
	// How often a recursion has this frame on the stack.
	repeats?: int & >=2
}

// The first workspace frame of threads that a stop does not show.
#OtherThread: {
	function!: string
	#Location

	// The library function that it has called.
	inside?:    string
	thread_id?: string
	// The threads at this line.
	count?: int & >=2
}

// Where a program is. Its location is that of the first workspace frame.
#DebugStop: {
	// breakpoint, watchpoint, step, entry, pause, throw, exception (an uncaught
	// one), signal, sanitizer or core.
	reason!: string
	// The exception's message, the failed assertion or the signal's cause.
	description?: string
	signal?:      string
	#Location
	thread_id?: string
	frames!: [...#DebugFrame]
	// The stack goes on below frames.
	more_frames?: bool
	// The arguments and locals of the first workspace frame.
	locals!: [...#Variable]
	// Why the locals could not be read.
	locals_error?: string
	// After a pause.
	other_threads?: [...#OtherThread]
}

#DebugState: {
	// stopped: there is no session. failed: its adapter died.
	state!: "stopped" | "running" | "paused" | "terminated" | "failed"
	stop?:  #DebugStop
	// Left out when a signal ended the program.
	exit_code?: int @zero()
	signal?:    string
	// What the program and log messages printed since the last result that had output.
	output!:  string
	failure?: string
	warnings?: [...string]
}

#SourceBreakpoint: {
	line!:      int & >=1
	column?:    int & >=1
	condition?: _expression
	// Stop from this hit on.
	hit_count?: int & >=1
	// Print this instead of stopping; {expr} is filled in.
	log_message?: _expression
}

#BoundBreakpoint: {
	kind!: "source" | "function" | "throw" | "watch"
	// The function or the watched expression.
	name?:     string
	verified!: bool
	#Location

	// When it was moved to a line that has code.
	requested_line?: int & >=1
	message?:        string
}

#DebugAdapter: {
	backend_id!:         string
	available!:          bool
	version?:            string
	source?:             string
	unavailable_reason?: string
}

#DebugThread: {
	thread_id!:  string
	name!:       string
	is_current!: bool
	// Of its first workspace frame, while the program is paused.
	function?: string
	#Location
}

#StackFrame: {
	frame_id!: string
	index!:    int & >=0
	function!: string
	#Location
}

#DebugScope: {
	name!:         string
	variables_id!: string
}

#DebugEvent: {
	sequence!: int & >=1
	kind!:     "output" | "stopped" | "continued" | "exited" | "failed"
	reason?:   string
	output?:   string
	exit_code?:   int @zero()
	description?: string
}

_expression: string & strings.MaxRunes(limits.debug_expression.value)
_breakpoints: [...#SourceBreakpoint] & list.MaxItems(100)
_functions: [...string] & list.MaxItems(32)

_stopShed: [
	{field: "output", keep: 20, drop: "start", hint: "debugger__events has the output"},
	{field: "stop.locals", keep: 10, hint: "debugger__variables has the locals, and debugger__events the output"},
	{field: "output", drop: "start", hint: "debugger__events has the output"},
	{field: "stop.other_threads", hint: "debugger__threads has the threads"},
	{field: "stop.frames", keep: 2, hint: "debugger__stack_trace has the frames"},
	{field: "stop.locals", hint: "debugger__variables has the locals"},
]

_debugMove: {
	effect: "execute"
	#In: {
		thread_id?:    string
		wait_seconds?: number & >=0 & <=limits.max_wait.value @zero()
	}
	#Out: {#DebugState}
	shed: _stopShed
	examples: [{arguments: {}}]
}

toolsets: debugger: {
	doc:         "Run a program under lldb-dap or GDB, and look inside it."
	enabled:     "default"
	model_bytes: 9000

	tools: debugger__status: {
		title:       "Debugger status"
		description: "Where the debugged program is now, and its new output."
		effect:      "read"
		#In: {}
		#Out: {
			#DebugState
			backend_id?: string
			program?:    string
			breakpoints?: [...#BoundBreakpoint]
		}
		shed: _stopShed
		examples: [{arguments: {}, result: {state: "stopped", output: ""}}]
	}

	tools: debugger__list_adapters: {
		title:       "List debug adapters"
		description: "Whether lldb-dap and GDB can be used."
		effect:      "read"
		#In: {}
		#Out: adapters!: [...#DebugAdapter]
		examples: [{arguments: {}}]
	}

	tools: debugger__launch: {
		title:       "Launch under the debugger"
		description: "Debug a program, target or test (both built first), replacing any session. Runs to a breakpoint, crash or exit; returns the stack, locals and output."
		effect:      "execute"
		compact:     true
		job:         true
		#In: {
			program?: string @path()
			target?:  string
			// A test or one of its cases.
			test?: string
			// Open this dump of the program instead of running it.
			core_file?: string @alias(core) @path()
			args?: [...string] & list.MaxItems(256)
			cwd?: string @path()
			environment?: {[string]: string}
			// By source path.
			initial_breakpoints?: {[string]: _breakpoints} @path(keys)
			// Stop in these.
			functions?:    _functions
			on_throw?:     bool
			stop_on_entry: *false | bool
			adapter?:      "lldb-dap" | "gdb"
			// Use the operator's gdbserver or OpenOCD. Default: if one is set.
			remote?: bool @zero()
		}
		#Out: {
			#DebugState
			breakpoints?: [...#BoundBreakpoint]
		}
		shed: _stopShed
		examples: [
			{arguments: {target: "app", initial_breakpoints: "src/main.cpp": [{line: 14, condition: "factor == 2"}]}},
			{doc: "Run one test to its crash.", arguments: test: "Box.Fits"},
		]
	}

	tools: debugger__stop: {
		title:       "Stop debugging"
		description: "End the debugged program and its session."
		effect:      "execute"
		immediate:   true
		#In: {}
		#Out: {#DebugState}
		shed: _stopShed
		examples: [{arguments: {}}]
	}

	tools: debugger__set_breakpoints: {
		title:       "Set breakpoints"
		description: "Replace one file's breakpoints, the function breakpoints or the watchpoints. [] clears; what is left out stays."
		effect:      "execute"
		#In: {
			path?:        string @path()
			breakpoints?: _breakpoints @zero()
			functions?:   _functions   @zero()
			on_throw?:    bool         @zero()
			// Variable paths; stop when one changes.
			watch?: [..._expression] & list.MaxItems(4) @zero()
		}
		#Out: breakpoints!: [...#BoundBreakpoint]
		examples: [
			{arguments: {path: "src/main.cpp", breakpoints: [{line: 14, log_message: "sum is {sum}"}]}},
			{arguments: {watch: ["node->next"], on_throw: true}},
		]
	}

	tools: debugger__continue: _debugMove & {
		title:       "Continue"
		description: "Run to the next stop or exit, or keep waiting. Returns the stack, locals and new output, or state running after wait_seconds (10)."
	}
	tools: debugger__pause: _debugMove & {
		title:       "Pause"
		description: "Interrupt the running program and show where it is."
	}
	tools: debugger__step_over: _debugMove & {
		title:       "Step over"
		description: "Run to the next line and show the stack and locals."
	}
	tools: debugger__step_in: _debugMove & {
		title:       "Step in"
		description: "Step into the call on this line."
	}
	tools: debugger__step_out: _debugMove & {
		title:       "Step out"
		description: "Run until this function returns."
	}

	tools: debugger__threads: {
		title:       "List threads"
		description: "The program's threads, and where each is."
		effect:      "read"
		#In: {}
		#Out: threads!: [...#DebugThread]
		shed: [{field: "threads", hint: "raise max_bytes"}]
		examples: [{arguments: {}}]
	}

	tools: debugger__stack_trace: {
		title:       "Stack trace"
		description: "A page of a thread's frames, none folded. Ids expire when the program moves."
		effect:      "read"
		#In: {
			thread_id?:  string
			start_frame: *0 | int & >=0 & <=limits.debug_depth.value
			levels:      *20 | int & >=1 & <=200
		}
		#Out: {
			frames!: [...#StackFrame]
			// When there are more.
			next_start_frame?: int & >=1
			warnings?: [...string]
		}
		shed: [{field: "frames", resume: "start_frame", hint: "call again with start_frame {next}"}]
		examples: [{arguments: {start_frame: 20}}]
	}

	tools: debugger__scopes: {
		title:       "List scopes"
		description: "A frame's groups of variables, such as locals, globals and registers."
		effect:      "read"
		#In: frame_id?: string
		#Out: scopes!: [...#DebugScope]
		examples: [{arguments: {}}]
	}

	tools: debugger__variables: {
		title:       "List variables"
		description: "A page of the members or elements behind a variables_id, else a frame's locals, registers or disassembly."
		effect:      "read"
		#In: {
			variables_id?: string
			frame_id?:     string
			start:         *0 | int & >=0 & <=1000000000
			count:         *50 | int & >=1 & <=200
			// The frame's registers instead.
			registers?: bool
			// This many instructions around the frame's next one instead.
			disassemble?: int & >=1 & <=limits.debug_instructions.value
		}
		#Out: {
			variables!: [...#Variable]
			// As name=value.
			registers?: string
			// The next one to run starts with =>.
			instructions?: [...string]
			// Of a container.
			total?: int & >=0
			// When there are more.
			next_start?: int & >=1
		}
		shed: [{field: "variables", resume: "start", hint: "call again with start {next}"}]
		examples: [{arguments: {variables_id: "v7", start: 1000, count: 10}}]
	}

	tools: debugger__evaluate: {
		title:       "Evaluate"
		description: "Read a variable path (n->next->id, v[i], m[\"key\"]), with comparisons and arithmetic. No calls or assignments unless the operator allows them."
		// The operator can allow calls, and a host must not approve those unasked.
		effect:  "execute"
		#In: {
			expression!: _expression
			// Default: the first workspace frame.
			frame_id?: string
			// Also dump this many bytes at the pointer, address or variable.
			memory?: int & >=1 & <=limits.debug_memory.value
		}
		#Out: {
			result!:       string
			type!:         string
			variables_id?: string
			// Lines of an address, bytes and their text. A secret's bytes are **.
			memory?: [...string]
			// It ran code in the program, so earlier ids have expired.
			side_effects_possible?: bool
		}
		examples: [{arguments: expression: "n->next->id", result: {result: "2", type: "int"}}]
	}

	tools: debugger__events: {
		title:       "Debug events"
		description: "The session's stops, exit and output, in order."
		effect:      "read"
		budget:      32 * KiB
		#In: {
			after_sequence: *0 | int & >=0
			limit:          *100 | int & >=1 & <=256
		}
		#Out: {
			events!: [...#DebugEvent]
			// The after_sequence of the next call.
			next_cursor!: int & >=0
			more?:        bool
			// Events after after_sequence that are no longer kept.
			dropped_count?: int & >=0
		}
		examples: [{arguments: after_sequence: 12}]
	}
}
