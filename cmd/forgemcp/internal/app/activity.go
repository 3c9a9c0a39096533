package app

import (
	"path/filepath"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/handlers/activity"
)

// ActivityLog returns the record of calls, whether or not its toolset is on.
func (ws *Workspace) ActivityLog() *activity.Log {
	return activity.NewLog(filepath.Join(ws.StateDir, "activity"))
}

// addActivity has the calls recorded, if the toolset is on. Other workspaces join the primary one's record.
func (ws *Workspace) addActivity() {
	if !ws.Tools.Surface.OffersAll("activity__list") {
		return
	}
	var only string
	if ws.primary == nil {
		ws.activity = ws.ActivityLog()
	} else {
		ws.activity, only = ws.primary.activity, ws.site.ID
	}
	ws.Tools.Recorder = ws.activity
	ws.Tools.Add(api.ActivityTools(activity.New(ws.activity, ws.Tools.SpellPath, only)))
}
