package spec

import "strings"

limits: inspected_output: {value: 128 * MiB, unit: "bytes", doc: "The size of the assembly, preprocessed text or object that profile__inspect reads."}

toolsets: profile: tools: profile__inspect: {
	title:       "See what the compiler makes of a file"
	description: "With a source's or header's real flags: a function's assembly, a line after preprocessing, a class's layout and padding, or the flags and where each is set."
	effect:      "execute"
	job:         true
	budget:      4000
	#In: {
		path!: string @path() @alias(file)
		show!: "assembly" | "preprocessed" | "flags" | "layout"
		// A function, class or macro.
		symbol?: string & strings.MaxRunes(1000)
		line?:   int & >=1
		// If several compile the file.
		target?: string & strings.MaxRunes(4096)
	}
	#Out: {
		// The source that was compiled, if path is a header.
		source?: string
		// The compiler, and how it optimises.
		compiler!: string
		warnings?: [...string]
		text!: string
	}
	shed: [
		{field: "text", hint: "give symbol or line, or raise max_bytes"},
		{field: "warnings", hint: "raise max_bytes"},
	]
	examples: [{
		arguments: {path: "src/packet.h", show: "layout", symbol: "Packet"}
		result: {
			source:   "src/packet.cpp"
			compiler: "g++ -O2"
			text: """
				struct Packet (src/packet.h:3): 16 bytes, 7 of padding
				offset size
				     0    1 char tag
				     1    7 (padding)
				     8    8 double value
				"""
		}
	}]
}
