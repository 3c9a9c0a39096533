package spec

// The limits of the command line, which has no tools of its own.
limits: {
	condensed_causes: {value: 20, unit: "count", doc: "The diagnostics, the failures and the findings that forgemcp condense prints of each, without --all."}
	short_output: {value: 2 * KiB, unit: "bytes", doc: "The size of an output that forgemcp condense prints whole, when it finds no cause in it."}
	background_idle: {value: 900, unit: "seconds", doc: "The default of --background-idle-sec."}
	background_reply: {value: 20, unit: "seconds", doc: "How long a background server may take to start, to accept a call, or to end."}
}
