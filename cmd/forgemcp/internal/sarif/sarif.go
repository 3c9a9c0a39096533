// Package sarif writes the result of project__verify in SARIF 2.1.0, which code review services show beside the code.
package sarif

import (
	"cmp"
	"encoding/json"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/gen/wire"
)

type object = map[string]any

// A Log gathers the results of one run.
type Log struct {
	// Version is the program's.
	Version string
	// Path turns a path that starts at the workspace into the one to write.
	Path func(string) string

	rules                  []string
	results, notifications []object
	aborted                bool
}

// Add takes in what a verify found.
func (l *Log) Add(out api.ProjectVerifyOutput) {
	for _, d := range out.Diagnostics {
		level := "note"
		if d.Severity == wire.SeverityError || d.Severity == wire.SeverityWarning {
			level = string(d.Severity)
		}
		l.result(cmp.Or(d.Code, d.Kind), level, d.Message, d.Location, 0)
	}
	for _, f := range out.Failures {
		tests := strings.Join(append([]string{cmp.Or(f.Case, f.Test)}, f.AlsoIn...), ", ")
		result := l.result("test/"+string(f.Kind), "error", tests+": "+f.Message, f.Location, 0)
		if f.FailedBefore != nil {
			result["properties"] = object{"failedBefore": *f.FailedBefore}
		}
	}
	for _, f := range out.Findings {
		l.result("sanitizer/"+f.Category, "error", f.Message, f.Location, 0)
	}
	for _, lines := range out.Uncovered {
		at := wire.Location{Path: lines.Path, Line: lines.LineStart}
		l.result("uncovered", "note", "No test ran these changed lines.", at, lines.LineEnd)
	}
	for _, test := range out.PassWithoutChange {
		l.notify("note", test+" passes without the change too")
	}
	for _, check := range out.Checks {
		if check.Status == "not_run" {
			l.notify("warning", "the "+check.Name+" check did not run: "+check.Reason)
		}
	}
	for _, warning := range out.Warnings {
		l.notify("warning", warning)
	}
	if out.Truncated != nil {
		l.notify("warning", "there were too many results, and some are left out")
	}
}

// Abort records why there is no verdict, so that the log is not read as a clean one.
func (l *Log) Abort(why string) {
	l.aborted = true
	l.notify("error", why)
}

// result adds one, and returns it. GitHub refuses a whole log for one result
// without a place, so a problem outside the workspace becomes a notification.
func (l *Log) result(rule, level, text string, at wire.Location, lastLine int) object {
	if at.Path == "" || at.External {
		return l.notify(level, text)
	}
	place := object{"artifactLocation": object{"uri": uri(l.Path(at.Path))}}
	if at.Line > 0 {
		region := object{"startLine": at.Line, "endLine": max(at.Line, lastLine)}
		if at.Column > 0 {
			region["startColumn"] = at.Column
		}
		place["region"] = region
	}
	if !slices.Contains(l.rules, rule) {
		l.rules = append(l.rules, rule)
	}
	result := object{
		"ruleId": rule, "level": level, "message": object{"text": text},
		"locations": []object{{"physicalLocation": place}},
	}
	l.results = append(l.results, result)
	return result
}

func (l *Log) notify(level, text string) object {
	notification := object{"level": level, "message": object{"text": text}}
	l.notifications = append(l.notifications, notification)
	return notification
}

func uri(path string) string {
	u := url.URL{Path: filepath.ToSlash(path)}
	if filepath.IsAbs(path) {
		u.Scheme, u.Path = "file", "/"+strings.TrimPrefix(u.Path, "/")
	}
	return u.String()
}

// Encode returns the log's file.
func (l *Log) Encode() ([]byte, error) {
	rules := []object{}
	for _, rule := range l.rules {
		rules = append(rules, object{"id": rule})
	}
	data, err := json.MarshalIndent(object{
		"$schema": "https://json.schemastore.org/sarif-2.1.0.json",
		"version": "2.1.0",
		"runs": []object{{
			"tool":       object{"driver": object{"name": "ForgeMCP", "version": l.Version, "rules": rules}},
			"columnKind": "unicodeCodePoints",
			"results":    append([]object{}, l.results...),
			"invocations": []object{{
				"executionSuccessful":        !l.aborted,
				"toolExecutionNotifications": append([]object{}, l.notifications...),
			}},
		}},
	}, "", "  ")
	return append(data, '\n'), err
}
