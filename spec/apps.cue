package spec

resources: git_status_app: {
	uri:         "ui://forgemcp/git/status"
	title:       "Git Status App"
	description: "A page that shows the result of git__status, in hosts that have MCP Apps. It holds no project data."
	mime_type:   "text/html;profile=mcp-app"
	needs:       "git__status"
}

toolsets: git: tools: git__status: app: resources.git_status_app.uri

resources: activity_app: {
	uri:         "ui://forgemcp/activity"
	title:       "Activity App"
	description: "A page that lists calls as they happen and opens a job's output, in hosts that have MCP Apps. It holds no project data."
	mime_type:   "text/html;profile=mcp-app"
	needs:       "activity__list"
}

toolsets: activity: tools: activity__list: app: resources.activity_app.uri
