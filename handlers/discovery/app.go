package discovery

import (
	"context"
	"embed"
	"strings"

	"forgemcp.example/forgemcp/runtime/discover"
)

// appFiles has a folder for each App, and in appkit what they share.
//
//go:embed appkit gitstatus activity
var appFiles embed.FS

// GitStatusApp implements ui://forgemcp/git/status.
func (h *Handler) GitStatusApp(context.Context, discover.Values) (any, error) {
	return joinApp("Git Status", "gitstatus", "view.js", "main.js")
}

// ActivityApp implements ui://forgemcp/activity.
func (h *Handler) ActivityApp(context.Context, discover.Values) (any, error) {
	return joinApp("Activity", "activity", "redraw.js", "poller.js", "query.js", "output.js", "row.js", "list.js", "main.js")
}

// joinApp makes one document of the shared files and an App's own. The scripts
// run in the given order, and share one scope.
func joinApp(title, folder string, scripts ...string) (string, error) {
	var err error
	read := func(folder string, names ...string) string {
		var text strings.Builder
		for _, name := range names {
			data, readErr := appFiles.ReadFile(folder + "/" + name)
			if readErr != nil {
				err = readErr
			}
			text.Write(data)
		}
		return text.String()
	}
	page := strings.NewReplacer(
		"<!-- title -->", title,
		"<!-- body -->", read(folder, "body.html"),
		"/* style */", read("appkit", "style.css")+read(folder, "style.css"),
		"/* scripts */", read("appkit", "host.js", "dom.js")+read(folder, scripts...),
	).Replace(read("appkit", "page.html"))
	return page, err
}
