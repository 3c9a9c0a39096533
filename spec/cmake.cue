package spec

import (
	"list"
	"strings"
)

limits: {
	launcher_jobs_time: {value: 10, unit: "seconds", doc: "How long distcc may take to say how many jobs its hosts take."}
	cmake_file: {value: 256 * MiB, unit: "bytes", doc: "The size of a cache or File API file that is read from a build tree."}
	build_line: {value: 8 * KiB, unit: "bytes", doc: "The length of a line of build output that is searched for diagnostics."}
	build_trees: {value: 100, unit: "count", doc: "Build trees that cmake__list_build_trees returns."}
	build_tree_scan: {value: 5000, unit: "count", doc: "Folders that cmake__list_build_trees looks into."}
	preset_value: {value: 128 * KiB, unit: "bytes", doc: "The length of a preset's value once its macros are expanded."}
}

errors: {
	no_cmake_project: {
		doc:  "The source folder has no CMakeLists.txt."
		hint: "pass source_dir, or start the server with --source-dir"
	}
	build_tree_conflict: {
		doc:  "The build tree has another source folder, generator, compiler or build type than the call asks for. It was left as it is."
		hint: "pass another binary_dir"
	}
	invalid_presets: {
		doc:  "A CMake presets file cannot be used."
		hint: "fix the file and call again"
	}
	compile_commands_required: {
		doc:  "The server runs with --compile-commands required, and the tree would have no valid compilation database."
		hint: "use a Ninja or Makefile generator, and leave CMAKE_EXPORT_COMPILE_COMMANDS on"
	}
}

#CMakeProgram: {
	available!: bool
	version?:   string
	error?:     string
}

#CMakeProfile: {
	source_dir!: string
	binary_dir!: string
	// What chose binary_dir: last_used, option, kit, preset, found or default.
	binary_dir_source!: string
	preset?:            string
	kit?:               string
	generator?:         string
	compiler?:          string
	configuration?:     string
	configured!:        bool
	// Why the tree no longer matches the project.
	stale?: string
}

#CompilationDatabase: {
	availability!: "available" | "missing" | "invalid" | "unsupported" | "off"
	path?:         string
	entry_count?:  int & >=0
	// Entries without a file, a directory or a command.
	invalid_entries?: int & >=0
	// Changes when the content does.
	fingerprint?: string
}

#Kit: {
	id!:              string
	compiler_family!: string
	compiler_version!: string
	target_arch?: string
	// The triple of a cross compiler, which is used only when it is named.
	cross_target?: string
	// Of a cross compiler: c and c++, where their standard headers are installed.
	standard_headers?: [...string]
	// What runs a cross compiler's programs and tests here.
	emulator?: string
	// The first is preferred.
	generators!: [...string]
	debug_format?: string
	ready!: bool
	// What it lacks.
	reasons?: [...string]
	// Its tree, when a call names none.
	binary_dir!: string
	selected?:   bool
}

#BuildTree: {
	binary_dir!: string
	// Left out when it is outside the workspace.
	source_dir?:    string
	generator?:     string
	compiler?:      string
	configuration?: string
	preset?:        string
	configured!:    bool
	stale?:         string
	// It has a compile_commands.json.
	compile_commands!: bool
	compatible!:       bool
	// Why the tree cannot be used.
	reason?:  string
	current?: bool
}

#Preset: {
	name!:         string
	source_file!:  string
	display_name?: string
	description?:  string
	hidden?:       bool
	// Why it cannot be used here.
	disabled?:         string
	generator?:        string
	binary_dir?:       string
	configure_preset?: string
	configuration?:    string
	targets?: [...string]
}

#Target: {
	name!: string
	type!: string
	artifacts?: [...string]
	// The rest comes with details.
	defined_at?: #Location
	sources?: [...string]
	dependencies?: [...string]
}

_diagnosticsShed: [
	{field: "diagnostics.notes", keep: 2, hint: "job__read_log with job_id {job_id} has the whole output"},
	{field: "diagnostics", keep: 1, hint: "raise max_bytes, or read the output with job__read_log and job_id {job_id}"},
	{field: "diagnostics.notes", hint: "job__read_log with job_id {job_id} has the whole output"},
	{field: "warnings", hint: "raise max_bytes"},
	{field: "diagnostics", hint: "raise max_bytes, or read the output with job__read_log and job_id {job_id}"},
]

toolsets: cmake: {
	doc:         "Configure, build and test a CMake project."
	enabled:     "default"
	model_bytes: 7200

	tools: cmake__status: {
		title:       "CMake status"
		description: "CMake's version, and the current build tree's settings, freshness and compilation database."
		effect:      "read"
		#In: {}
		#Out: {
			available!:             bool
			minimum_cmake_version!: string
			cmake!:                 #CMakeProgram
			ctest!:                 #CMakeProgram
			// Left out when no tree can be chosen; warnings says why.
			profile?:              #CMakeProfile
			compilation_database?: #CompilationDatabase
			warnings?: [...string]
		}
		examples: [{arguments: {}}]
	}

	tools: cmake__list_kits: {
		title:       "List compilers"
		description: "List the installed compilers as kits."
		effect:      "read"
		#In: {}
		#Out: kits!: [...#Kit]
		examples: [{arguments: {}}]
	}

	tools: cmake__select_kit: {
		title:       "Select a compiler"
		destructive: false
		description: "Use a kit, in a build tree of its own, for later calls. Configures nothing."
		effect:      "write"
		#In: {
			// A kit id, a family such as clang, or auto to unselect.
			kit!: string & strings.MinRunes(1)
		}
		#Out: {
			// Left out after auto.
			kit?: #Kit
			// Counts the selections.
			generation!: int & >=1
		}
		examples: [{arguments: kit: "clang"}]
	}

	tools: cmake__list_build_trees: {
		title:       "List build trees"
		description: "List existing build trees, whoever made them. Pass one as binary_dir to use it."
		effect:      "read"
		#In: {}
		#Out: {
			build_trees!: [...#BuildTree]
			// False when a limit ended the scan.
			complete!: bool
		}
		shed: [{field: "build_trees", hint: "raise max_bytes"}]
		examples: [{arguments: {}}]
	}

	tools: cmake__list_presets: {
		title:       "List presets"
		description: "List the configure, build and test presets, resolved."
		effect:      "read"
		#In: source_dir?: string @path()
		#Out: {
			source_dir!: string
			preset_files!: [...string]
			configure_presets!: [...#Preset]
			build_presets!: [...#Preset]
			test_presets!: [...#Preset]
		}
		shed: [
			{field: "test_presets", keep: 5, hint: "raise max_bytes"},
			{field: "build_presets", keep: 5, hint: "raise max_bytes"},
			{field: "configure_presets", keep: 5, hint: "raise max_bytes"},
			{field: "test_presets", hint: "raise max_bytes"},
			{field: "build_presets", hint: "raise max_bytes"},
			{field: "configure_presets", hint: "raise max_bytes"},
			{field: "preset_files", hint: "raise max_bytes"},
		]
		examples: [{arguments: {}}]
	}

	tools: cmake__configure: {
		title:       "Configure"
		description: "Configure a build tree and make it current. Needed only to change settings: cmake__build configures by itself. Never wipes a cache."
		effect:      "execute"
		job:         true
		#In: {
			source_dir?:    string @path()
			binary_dir?:    string @path()
			preset?:        string
			kit?:           string
			generator?:     string
			configuration?: string
			cache_variables?: {[string]: string}
		}
		#Out: {
			diagnostics!: [...#Diagnostic]
			source_dir!:           string
			binary_dir!:           string
			preset?:               string
			kit?:                  string
			generator?:            string
			compiler?:             string
			configuration?:        string
			compilation_database?: #CompilationDatabase
			// About the set-up, not the code.
			warnings?: [...string]
		}
		shed: _diagnosticsShed
		examples: [
			{arguments: preset: "ninja-debug"},
			{arguments: {binary_dir: "build-release", configuration: "Release", cache_variables: BUILD_TESTING: "OFF"}},
		]
	}

	tools: cmake__list_targets: {
		title:       "List targets"
		description: "List a configured tree's targets and their artifacts."
		effect:      "read"
		#In: {
			binary_dir?:    string @path()
			preset?:        string
			configuration?: string
			// Part of a name.
			filter?: string
			// Add sources and dependencies.
			details?: bool
			offset?:  int & >=0
		}
		#Out: {
			binary_dir!:    string
			configuration?: string
			// Those of a multi-config tree.
			configurations?: [...string]
			// Why the list may be out of date. cmake__configure renews it.
			stale?: string
			total!: int & >=0
			targets!: [...#Target]
		}
		shed: [
			{field: "targets", keep: 1, resume: "offset", hint: "call again with offset {next}, or with a filter"},
			{field: "targets.sources", hint: "raise max_bytes"},
			{field: "targets.dependencies", hint: "raise max_bytes"},
		]
		examples: [{arguments: {}}, {arguments: {filter: "core", details: true}}]
	}

	tools: cmake__build: {
		title:       "Build"
		description: "Build, configuring first if needed. Returns compile, link and CMake errors at the line to fix, and warnings, even those of earlier builds."
		effect:      "execute"
		job:         true
		#In: {
			// Default: all.
			targets?: [...string] & list.MaxItems(1000) @alias(target)
			source_dir?: string @path()
			// Default: the tree last used.
			binary_dir?: string @path()
			preset?:     string
			kit?:        string
			// Debug, Release and so on.
			configuration?: string
			parallel_jobs?: int & >=1 & <=256
		}
		#Out: {
			diagnostics!: [...#Diagnostic]
			error_count?:   int & >=0
			warning_count?: int & >=0
			binary_dir!:    string
			configuration?: string
			// CMake was run first.
			configured?: bool
			// There was nothing to do.
			up_to_date?: bool
			// About the set-up, not the code.
			warnings?: [...string]
		}
		shed: _diagnosticsShed
		examples: [{
			arguments: targets: ["app"]
			result: {
				binary_dir:    "build"
				configuration: "Debug"
				error_count:   1
				diagnostics: [{severity: "error", kind: "compile", message: "'oops' was not declared in this scope", path: "main.cpp", line: 2, column: 10, text: "return oops;"}]
			}
		}]
	}
}
