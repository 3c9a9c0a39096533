package spec

import "strings"

limits: {
	todos: {value: 1000, unit: "count", doc: "The todos of one workspace."}
	todo_title: {value: 1000, unit: "count", doc: "The characters in a todo's title."}
}

errors: todo_not_found: {
	doc:  "No todo has this id."
	hint: "todo__list gives the ids"
}

#TodoStatus: "pending" | "in_progress" | "completed"

#Todo: {
	// Never given to another todo.
	id!:     int & >=1
	title!:  string
	status!: #TodoStatus
}

#TodoNotice: {
	// Says that a damaged store was set aside.
	warning?: string
}

toolsets: todo: {
	doc:         "A task list for the workspace that outlasts the server."
	enabled:     "off"
	model_bytes: 1800

	tools: todo__list: {
		title:       "List todos"
		description: "The workspace's task list, oldest first. It is kept across restarts."
		effect:      "read"
		#In: {
			status?: #TodoStatus
			offset?: int & >=0
		}
		#Out: {
			todos!: [...#Todo]
			#TodoNotice
		}
		shed: [{field: "todos", resume: "offset", hint: "call again with offset {next}"}]
		examples: [{
			arguments: {}
			result: todos: [{id: 1, title: "Fix the login", status: "pending"}]
		}]
	}

	tools: todo__add: {
		title:       "Add a todo"
		destructive: false
		description: "Add a task to the list."
		effect:      "write"
		#In: {
			title!:  string & strings.MaxRunes(limits.todo_title.value) @alias(text, content, task)
			status?: #TodoStatus
		}
		#Out: {
			#Todo
			#TodoNotice
		}
		examples: [{
			arguments: title: "Fix the login"
			result: {id: 1, title: "Fix the login", status: "pending"}
		}]
	}

	tools: todo__update: {
		title:       "Update a todo"
		description: "Change a task's status or title."
		effect:      "write"
		#In: {
			id!:     int & >=1 @alias(todo_id)
			status?: #TodoStatus
			title?:  string & strings.MaxRunes(limits.todo_title.value) @zero() @alias(text, content, task)
		}
		#Out: {
			#Todo
			#TodoNotice
		}
		examples: [{
			arguments: {id: 1, status: "completed"}
			result: {id: 1, title: "Fix the login", status: "completed"}
		}]
	}

	tools: todo__delete: {
		title:       "Delete a todo"
		description: "Remove a task, and return it."
		effect:      "write"
		#In: id!: int & >=1 @alias(todo_id)
		#Out: {
			#Todo
			#TodoNotice
		}
		examples: [{
			arguments: id: 1
			result: {id: 1, title: "Fix the login", status: "completed"}
		}]
	}

	tools: todo__clear: {
		title:       "Clear todos"
		description: "Remove every task, or those with a status."
		effect:      "write"
		#In: status?: #TodoStatus
		#Out: {
			removed!: int & >=0
			#TodoNotice
		}
		examples: [{
			arguments: status: "completed"
			result: removed: 3
		}]
	}
}
