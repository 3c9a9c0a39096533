package spec

import (
	"list"
	"strings"
)

limits: {
	command_arguments: {value: 4096, unit: "count", doc: "The arguments of one command."}
	command_input: {value: 1 * MiB, unit: "count", doc: "The characters of input that one call gives a command."}
	command_timeout: {value: 86400, unit: "seconds", doc: "The largest timeout_seconds of a command."}
	process_settle: {value: 200, unit: "milliseconds", doc: "How long a started process is watched for an early exit, and a stopped one may take to end by itself."}
	stdin_wait: {value: 2, unit: "seconds", doc: "How long process__write waits for a process to take its input."}
	git_alias_depth: {value: 10, unit: "count", doc: "The git aliases that may lead to one another."}
}

errors: {
	shell_denied: {
		doc:  "The operator has turned shell commands off."
		hint: "pass the program and its arguments as a list, in command"
	}
	network_denied: {
		doc:  "The command is known to use the network, and the operator has set network to disabled."
		hint: "work with what is on this machine, or ask the user to run it"
	}
	environment_denied: {
		doc:  "A variable has a secret-like name, or one that the operator has denied."
		hint: "leave it out; a program can use credentials that the user has stored for it"
	}
	process_not_found: {
		doc:  "No started process has this id, or it is no longer kept."
		hint: "process__list shows the processes"
	}
	process_exists: {
		doc:  "A running process already has this id."
		hint: "choose another id, or call process__restart"
	}
	process_limit: {
		doc:  "As many started processes are running as the operator allows."
		hint: "end one with process__stop"
	}
	process_exited: {
		doc:  "The process has ended, so it takes no input."
		hint: "process__read has its output; process__restart starts it again"
	}
	stdin_closed: {
		doc:  "The input of the process is closed."
		hint: "process__restart starts it again"
	}
	stdin_blocked: {
		doc:  "The process is not reading its input."
		hint: "process__read shows what it is doing"
	}
}

// What to run, and where.
#CommandLine: {
	// The program and its arguments, passed as they are.
	command?: [...string] & list.MaxItems(limits.command_arguments.value) @alias(cmd, argv) @text_is(shell_command)
	// Or a line for the shell.
	shell_command?: string @alias(script)
	shell?:         "sh" | "powershell" | "pwsh" | "cmd"
	cwd?:           string @alias(dir, directory, workdir) @path()
	env?: {[string]: string} @alias(environment)
}

// The input and time limit of a command that runs to its end.
#RunToEnd: {
	input?:           string & strings.MaxRunes(limits.command_input.value) @alias(stdin)
	timeout_seconds?: number & >0 & <=limits.command_timeout.value          @alias(timeout)
}

// How a command ended. A stream that is too long keeps its start and its end.
#CommandOutcome: {
	// -1 after a signal or a time-out.
	exit_code!:   int @exit_code()
	signal?:      string
	timed_out?:   bool
	stdout!:      string
	stderr!:      string
	duration_ms!: int & >=0
}

#ProcessState: "running" | "exited" | "stopped"

// A process that process__start started.
#Process: {
	process_id!: string
	state!:      #ProcessState
	// Once it has ended; -1 after a signal.
	exit_code?: int @zero()
	signal?:    string
}

#ListedProcess: {
	#Process
	command!:     string
	cwd!:         string
	duration_ms!: int & >=0
	restarts?:    int & >=0
	// The cursor at the end of its output.
	output_end!: int & >=0
}

// What to wait for in a process's output.
#OutputWait: {
	// Wait until this regular expression matches.
	pattern?:      string & strings.MaxRunes(1000)               @alias(wait_for)
	wait_seconds?: number & >=0 & <=limits.max_wait.value @zero()
}

// A piece of a process's output.
#ProcessOutput: {
	#Process

	// Whether pattern was found.
	matched?: bool @zero()
	stdout!:  string
	stderr!:  string
	// Pass as after, to read on.
	next_after!: int & >=0
	// Output after the cursor had been dropped from the buffer.
	cursor_lost!: bool
}

_shedOutcome: [for name in ["stdout", "stderr"] {field: name, drop: "start", hint: "job__read_log {\"job_id\":\"{job_id}\"} has the output"}]
_shedOutput: [for name in ["stdout", "stderr"] {field: name, hint: "next_after is past what was cut: call process__read alone, with the earlier after"}]

toolsets: exec: {
	doc:         "Runs any command, with the user's rights."
	enabled:     "off"
	model_bytes: 5500
	tools: {
		process__run: {
			title:       "Run a command"
			destructive: true
			description: "Run a command to its end. Whatever it leaves running is ended; use process__start for servers. Long output keeps its start and end, and job__read_log has the rest."
			effect:      "execute"
			job:         true
			budget:      limits.text_budget.value
			shed:        _shedOutcome
			#In: {
				#CommandLine
				#RunToEnd
			}
			#Out: {#CommandOutcome}
			examples: [
				{arguments: command: ["echo", "hello"], result: {status: "passed", exit_code: 0, stdout: "hello\n", stderr: "", duration_ms: 4, job_id: "job-5f2c91d7"}},
				{arguments: {shell_command: "npm test | tail", cwd: "web", timeout_seconds: 120}},
			]
		}
		process__start: {
			title:       "Start a process"
			destructive: true
			description: "Start a command that keeps running, such as a server or a REPL, and return its first output. It ends with this server."
			effect:      "execute"
			immediate:   true
			shed:        _shedOutput
			#In: {
				#CommandLine
				// A name of your choice.
				process_id?: =~"^[A-Za-z0-9_.-]{1,64}$" @alias(id, name)
				#OutputWait
			}
			#Out: {#ProcessOutput}
			examples: [{
				arguments: {command: ["npm", "run", "dev"], pattern: "ready"}
				result: {process_id: "proc-5f2c91", state: "running", matched: true, stdout: "ready in 312 ms\n", stderr: "", next_after: 16, cursor_lost: false}
			}]
		}
		process__read: {
			title:       "Read a process's output"
			description: "A started process's output after a cursor. Can wait for new output or a pattern; its exit ends the wait."
			effect:      "read"
			immediate:   true
			budget:      limits.text_budget.value
			shed:        _shedOutput
			#In: {
				process_id!: string @alias(id)
				// The last next_after.
				after?: int & >=0 @alias(cursor)
				#OutputWait
				wait_ms?: int & >=0 & <=60000 @zero()
			}
			#Out: {#ProcessOutput}
			examples: [{arguments: {process_id: "proc-5f2c91", after: 16, wait_seconds: 5}}]
		}
		process__write: {
			title:       "Write to a process"
			destructive: true
			description: "Send text to a started process's input."
			effect:      "execute"
			immediate:   true
			#In: {
				process_id!:    string                                                @alias(id)
				text?:          string & strings.MaxRunes(limits.command_input.value) @zero() @alias(input, content)
				append_newline: *true | bool
				// Then end its input.
				close_stdin?: bool @alias(eof)
			}
			#Out: {
				#Process
				written_bytes!: int & >=0
			}
			examples: [{arguments: {process_id: "proc-5f2c91", text: "help"}}]
		}
		process__status: {
			title:       "Process status"
			description: "Whether a started process is running, or how it ended."
			effect:      "read"
			immediate:   true
			#In: process_id!: string @alias(id)
			#Out: {#ListedProcess}
			examples: [{arguments: process_id: "proc-5f2c91"}]
		}
		process__list: {
			title:       "List processes"
			description: "The started processes, newest first."
			effect:      "read"
			immediate:   true
			shed: [{field: "processes", hint: "raise max_bytes"}]
			#In: {}
			#Out: processes!: [...#ListedProcess]
			examples: [{arguments: {}}]
		}
		process__restart: {
			title:       "Restart a process"
			destructive: true
			description: "Stop a started process if it is running, and start its command again. Its id and cursors stay valid."
			effect:      "execute"
			immediate:   true
			shed:        _shedOutput
			#In: {
				process_id!: string @alias(id)
				#OutputWait
			}
			#Out: {#ProcessOutput}
			examples: [{arguments: {process_id: "proc-5f2c91", pattern: "ready"}}]
		}
		process__stop: {
			title:       "Stop a process"
			destructive: true
			description: "End a started process and everything that it started. Its output stays readable."
			effect:      "execute"
			immediate:   true
			#In: {
				process_id!: string @alias(id)
				// Give it no time to end by itself.
				force?: bool
			}
			#Out: {#ListedProcess}
			examples: [{arguments: process_id: "proc-5f2c91"}]
		}
		git__run: {
			title:       "Run git"
			destructive: true
			description: "Run git with any arguments, and the repository's hooks. Files are staged only by name (no add -A, add . or commit -a), and private keys never."
			effect:      "execute"
			method:      "RunGit"
			job:         true
			budget:      limits.text_budget.value
			shed:        _shedOutcome
			#In: {
				// What follows "git".
				args!: [...string] & list.MinItems(1) & list.MaxItems(limits.command_arguments.value) @alias(arguments, command)
				cwd?: string @alias(dir, directory, workdir) @path()
				#RunToEnd
			}
			#Out: {#CommandOutcome}
			examples: [{arguments: args: ["add", "src/main.cpp"]}]
		}
	}
}
