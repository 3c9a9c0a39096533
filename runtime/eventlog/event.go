package eventlog

import (
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/runtime/bound"
	"forgemcp.example/forgemcp/runtime/lazy"
	"forgemcp.example/forgemcp/runtime/redact"
)

// Event is one sanitized entry of the log.
type Event struct {
	Time    time.Time
	Level   slog.Level
	Message string
	Attrs   []slog.Attr
}

// LevelNames are MCP's levels, from the lowest; levels has their slog values.
var (
	LevelNames = []string{"debug", "info", "notice", "warning", "error", "critical", "alert", "emergency"}
	levels     = []slog.Level{slog.LevelDebug, slog.LevelInfo, 2, slog.LevelWarn, slog.LevelError, 12, 16, 20}
)

// ParseLevel returns the level with one of the LevelNames.
func ParseLevel(name string) (slog.Level, bool) {
	i := slices.Index(LevelNames, name)
	return levels[max(i, 0)], i >= 0
}

// LevelName returns the event's level as MCP names it.
func (e Event) LevelName() string {
	i, _ := slices.BinarySearch(levels, e.Level)
	return LevelNames[min(i, len(levels)-1)]
}

// MarshalJSON gives one flat object.
func (e Event) MarshalJSON() ([]byte, error) {
	data := fmt.Appendf(nil, `{"time":%q,"level":%q}`, e.Time.UTC().Format("2006-01-02T15:04:05.000Z"), e.LevelName())
	data = bound.Set(data, "msg", e.Message)
	for _, attr := range e.Attrs {
		data = bound.Set(data, attr.Key, attr.Value.Any())
	}
	return data, nil
}

func newEvent(record slog.Record, secrets *redact.Redactor) Event {
	event := Event{Time: record.Time, Level: record.Level, Message: sanitized(secrets.Text(record.Message))}
	record.Attrs(func(attr slog.Attr) bool {
		if kind := attr.Value.Kind(); kind != slog.KindInt64 && kind != slog.KindBool {
			attr.Value = slog.StringValue(sanitized(secrets.Text(attr.Value.Resolve().String())))
		}
		event.Attrs = append(event.Attrs, attr)
		return true
	})
	return event
}

var absolutePath = lazy.Regexp(`(^|[\s"'=(])(/|[A-Za-z]:[\\/]|\\\\)[^\s"']*[\\/]`)

// sanitized bounds a text, and takes the folders out of any host path in it.
func sanitized(text string) string {
	if strings.ContainsAny(text, `/\`) {
		text = absolutePath.Get().ReplaceAllString(text, "$1…/")
	}
	return bound.Text(text, limit.EventText)
}
