package spec

limits: context_entries: {value: 25, unit: "count", doc: "The callers, and the derived types, that clangd__symbol_context lists."}

// A function or type in a hierarchy. Its location is that of its name.
#HierarchyItem: {
	name!: string
	kind!: string
	#Location
	item_id?: string
}

// A function at the other end of some calls.
#Call: {
	#HierarchyItem

	// Where the calls are made.
	sites!: [...#Location]
}

// Where a walk of a hierarchy starts.
#HierarchyQuery: {
	#ClangdTarget
	item_id?: string
	limit:    *100 | int & >=1 & <=10000
}

#Completion: {
	// With the parameters, for a function.
	label!: string
	kind!:  string
	// The type, or the return type.
	detail?:        string
	documentation?: string
	// Left out when it is the label.
	insert_text?: string
}

#Signature: {
	label!:         string
	documentation?: string
	parameters!: [...string]
}

// A place between two characters.
#Cursor: {
	path!:   string @alias(file) @path()
	line!:   int & >=1
	column!: int & >=1
}

// A use of a symbol.
#Caller: {
	// The function or type that holds the use.
	name?: string
	#Location
}

let item = {name: "Box", kind: "struct", path: "src/box.h", line: 2, column: 8, text: "struct Box : Shape {", item_id: "k3v7qd2m"}
let function = {name: "main", kind: "function", path: "app/main.cpp", line: 3, column: 5, item_id: "p2xw5hna"}

let prepareHierarchy = {
	effect: "read"
	#In: {#ClangdTarget}
	#Out: items!: [...#HierarchyItem]
}

let callHierarchy = {
	effect: "read"
	#In: {#HierarchyQuery}
	#Out: {
		// What a position was taken to mean.
		symbol?: string
		calls!: [...#Call]
		total!: int & >=0
		unverified?: [...#Unverified]
		#ClangdCoverage
	}
	shed: [
		{field: "calls.sites", keep: 3, hint: "clangd__references lists every use"},
		{field: "unverified", keep: 10, hint: "raise max_bytes"},
		{field: "calls", hint: "raise max_bytes"},
		{field: "unverified", keep: 1, hint: "raise max_bytes"},
	]
	examples: [{
		arguments: symbol: "tick"
		result: {calls: [{function, sites: [{path: "app/main.cpp", line: 4, column: 3, text: "tick();"}]}], total: 1, complete: true}
	}]
}

let typeHierarchy = {
	effect: "read"
	#In: {#HierarchyQuery}
	#Out: {
		items!: [...#HierarchyItem]
		total!: int & >=0
		#ClangdCoverage
	}
	shed: [{field: "items", hint: "raise max_bytes"}]
	examples: [{arguments: item_id: "p2xw5hna", result: {items: [item], total: 1, complete: true}}]
}

toolsets: clangd: tools: {
	clangd__symbol_context: {
		title:       "Understand a symbol"
		description: "A symbol's signature, doc comment, definition body, callers, and base and derived types, in one call."
		effect:      "read"
		compact:     true
		#In: {
			#ClangdTarget
		}
		#Out: {
			// Qualified.
			name!:          string
			signature?:     string
			documentation?: string
			// Left out when it is the definition.
			declaration?: #Location
			definition?:  #Location
			// The source lines of the definition, or else of the declaration.
			body?: string @verbatim()
			// For what is not a function, its uses.
			callers!: [...#Caller]
			total_callers!: int & >=0
			unverified?: [...#Unverified]
			bases?: [...#HierarchyItem]
			derived?: [...#HierarchyItem]
			#ClangdCoverage
		}
		shed: [
			{field: "callers", keep: 10, hint: "clangd__references lists every use"},
			{field: "unverified", keep: 5, hint: "clangd__references lists them"},
			{field: "derived", keep: 10, hint: "clangd__subtypes lists them all"},
			{field: "documentation", keep: 20, hint: "clangd__hover has the whole comment"},
			{field: "body", keep: 10, hint: "workspace__read_text reads on from the definition"},
			{field: "callers", hint: "clangd__references lists every use"},
			{field: "unverified", keep: 1, hint: "clangd__references lists them"},
			{field: "derived", hint: "clangd__subtypes lists them all"},
			{field: "body", hint: "workspace__read_text reads on from the definition"},
			{field: "documentation", hint: "clangd__hover has the whole comment"},
		]
		examples: [{
			arguments: symbol: "tick"
			result: {
				name: "tick", signature: "int tick()", documentation: "Advances the clock.", body: "int tick() { return ++now; }\n"
				definition: {path: "src/clock.cpp", line: 4, column: 5}
				callers: [{name: "main", path: "app/main.cpp", line: 4, column: 3, text: "tick();"}]
				total_callers: 1, complete: true
			}
		}]
	}

	clangd__completion: {
		title:       "Complete code"
		description: "What can be written at a position, best first."
		effect:      "read"
		#In: {
			#Cursor
			limit: *30 | int & >=1 & <=500
		}
		#Out: {
			items!: [...#Completion]
			// There may be more: raise limit, or type more of the name.
			is_incomplete!: bool
		}
		shed: [{field: "items", hint: "raise max_bytes, or type more of the name"}]
		examples: [{
			arguments: {path: "app/main.cpp", line: 4, column: 7}
			result: {items: [{label: "area() const", kind: "method", detail: "int", insert_text: "area"}], is_incomplete: false}
		}]
	}

	clangd__signature_help: {
		title:       "Show a call's signatures"
		description: "The overloads for the call whose parentheses hold a position."
		effect:      "read"
		#In: {#Cursor}
		#Out: {
			// The best match first.
			signatures!: [...#Signature]
			// Indexes into the lists, from 0.
			active_signature!: int & >=0
			active_parameter!: int & >=0
		}
		shed: [{field: "signatures", keep: 1, hint: "raise max_bytes"}]
		examples: [{
			arguments: {path: "app/main.cpp", line: 4, column: 8}
			result: {signatures: [{label: "tick(int n) -> int", parameters: ["int n"]}], active_signature: 0, active_parameter: 0}
		}]
	}

	clangd__prepare_call_hierarchy: {
		prepareHierarchy
		title:       "Get a function's item"
		description: "A function's item_id. Optional: the call tools take a symbol too."
		examples: [{arguments: symbol: "main", result: items: [function]}]
	}
	clangd__incoming_calls: {
		callHierarchy
		title:       "Find callers"
		description: "The functions that call a function."
	}
	clangd__outgoing_calls: {
		callHierarchy
		title:       "Find callees"
		description: "The functions that a function calls."
	}
	clangd__prepare_type_hierarchy: {
		prepareHierarchy
		title:       "Get a type's item"
		description: "A class's item_id. Optional: the type tools take a symbol too."
		examples: [{arguments: symbol: "Box", result: items: [item]}]
	}
	clangd__supertypes: {
		typeHierarchy
		title:       "Find base classes"
		description: "A class's direct bases."
	}
	clangd__subtypes: {
		typeHierarchy
		title:       "Find derived classes"
		description: "The classes derived directly from a class."
	}
}
