package spec

// Limits on the diagnostics read from what a configure or a build prints.

limits: {
	kept_diagnostics: {value: 1000, unit: "count", doc: "Distinct errors kept from one build, and likewise warnings. Further ones are only counted."}
	diagnostic_message: {value: 700, unit: "bytes", doc: "The length of a build diagnostic's message. A longer one keeps its start and its end."}
	diagnostic_notes: {value: 4, unit: "count", doc: "Notes on one build diagnostic, besides the one that counts those left out."}
	diagnostic_note: {value: 240, unit: "bytes", doc: "The length of a note's message."}
	output_tail: {value: 12, unit: "count", doc: "Last lines of output given for a failure that no diagnostic explains."}
	counted_diagnostics: {value: 131072, unit: "count", doc: "Distinct diagnostics of one build that are told apart for the counts."}
}

// Limits on the search for what would mend a failed build.

limits: {
	remedy_search: {value: 5, unit: "seconds", doc: "The time spent looking for a failed build's missing symbols, headers and packages."}
	remedy_errors: {value: 40, unit: "count", doc: "Errors of one build for which that search is made."}
}
