package spec

import "strings"

limits: {
	sized_symbols: {value: 200, unit: "count", doc: "The largest symbols, and the largest changes, that profile__size keeps for one answer."}
	symbol_name: {value: 160, unit: "bytes", doc: "The length of a symbol's name in profile__size."}
	debug_information: {value: 512 * MiB, unit: "bytes", doc: "The debug information that is read for the lines of symbols. With more, the sources are searched instead."}
	overflow_link: {value: 120, unit: "seconds", doc: "How long a link that overflowed a memory region may take when it is repeated to find the largest symbols."}
}

#SizedSection: {
	name!:  string
	bytes!: int & >=0
	// The part in no symbol, such as string literals, if that is a tenth or more.
	unnamed_bytes?: int & >=0
	// With since: the bytes gained or lost.
	change?: int
}

#SizedSymbol: {
	// Demangled. That of a template has no arguments.
	name!: string
	// Zero for one that is gone.
	bytes!:  int & >=0
	change?: int
	// Left out for .text.
	section?: string
	// The instances of a template that are summed here.
	instances?: int & >=1
	// Where the workspace defines it.
	path?: string
	line?: int & >=1
}

_sizeHint: "give filter, or raise max_bytes"

toolsets: profile: tools: profile__size: {
	title:       "Measure a program's size"
	description: "Build a program, library or firmware. Returns its sections and largest symbols with their lines, template instances summed."
	effect:      "execute"
	job:         true
	budget:      3500
	#In: {
		// Or a binary's path.
		target!: string & strings.MinRunes(1) & strings.MaxRunes(4096) @alias(program)
		// Also what changed after this git revision.
		since?: string & strings.MaxRunes(1000)
		// Only names with this text, instances apart.
		filter?: string & strings.MaxRunes(1000)
	}
	#Out: {
		path!:          string
		configuration?: string
		file_bytes!:    int & >=0
		// What is loaded, as `size` counts it: code and constants, variables with a value, and zeroed ones.
		text_bytes!: int & >=0
		data_bytes!: int & >=0
		bss_bytes!:  int & >=0
		// The part of the file that is debug information.
		debug_bytes?: int & >=0
		// With since: the commit, and the change in all that is loaded.
		since?:  string
		change?: int @zero()
		warnings?: [...string]
		// Those that are loaded, largest first. The small ones are summed.
		sections!: [...#SizedSection]
		// With since: the symbols that grew or shrank, by how much.
		changes?: [...#SizedSymbol]
		symbols!: [...#SizedSymbol]
	}
	shed: [
		{field: "symbols", keep: 5, hint: _sizeHint},
		{field: "changes", keep: 3, hint: _sizeHint},
		{field: "sections", hint: "raise max_bytes"},
		{field: "symbols", hint: _sizeHint},
		{field: "changes", hint: _sizeHint},
		{field: "warnings", hint: "raise max_bytes"},
	]
	examples: [{
		arguments: target: "app"
		result: {
			path:       "build/app"
			file_bytes: 81920
			text_bytes: 66800
			data_bytes: 0
			bss_bytes:  0
			sections: [{name: ".rodata", bytes: 65536}, {name: ".text", bytes: 1264}]
			symbols: [
				{name: "crc_table", bytes: 65536, section: ".rodata", path: "src/crc.cpp", line: 4},
				{name: "Ring::push", bytes: 960, instances: 6, path: "src/ring.h", line: 21},
			]
		}
	}]
}
