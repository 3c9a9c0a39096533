package job

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/hostfs"
	"forgemcp.example/forgemcp/runtime/lazy"
	"forgemcp.example/forgemcp/runtime/statefile"
)

var validID = lazy.Regexp(`^job-[0-9a-f]{8}$`)

// logFolder holds a workspace's logs. They outlive the server, so the log of
// one `forgemcp call` can be read by the next.
type logFolder string

func (f logFolder) path(id string) string { return filepath.Join(string(f), id+".log") }

// LogPath returns the file in which a table with that folder of logs keeps a job's.
func LogPath(logDir, id string) string { return logFolder(logDir).path(id) }

// prune removes the oldest logs beyond the limits, except those in use.
func (f logFolder) prune(inUse func(id string) bool) {
	entries, _ := os.ReadDir(string(f))
	var logs []fs.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && strings.HasSuffix(entry.Name(), ".log") {
			logs = append(logs, info)
		}
	}
	slices.SortFunc(logs, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	var total int64
	for i, log := range logs {
		total += log.Size()
		id := strings.TrimSuffix(log.Name(), ".log")
		if (i >= limit.KeptJobs || total > limit.JobLogs) && !inUse(id) {
			os.Remove(f.path(id))
		}
	}
}

// OpenLog returns what a job's programs have printed so far.
func (t *Table) OpenLog(id string) (io.ReadCloser, error) {
	j, notFound := t.Find(id)
	if notFound != nil && !validID.Get().MatchString(id) {
		return nil, notFound
	}
	if j != nil {
		if err := j.log.failure(); err != nil {
			return nil, fault.New(errcode.IOError, "the log of %s could not be written: %v", id, hostfs.Cause(err)).
				WithHint(statefile.Hint)
		}
		if !j.HasLog() {
			return io.NopCloser(strings.NewReader("")), nil
		}
	}
	file, err := os.Open(t.logs.path(id))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fault.New(errcode.JobNotFound, "no log is kept for %s", id)
	} else if err != nil {
		return nil, fault.New(errcode.IOError, "the log of %s could not be read: %v", id, hostfs.Cause(err))
	}
	header := make([]byte, len(logHeader))
	if _, err := io.ReadFull(file, header); err != nil || string(header) != logHeader {
		file.Close()
		return nil, fault.New(errcode.IOError, "the log of %s is damaged, or was written by a newer version", id)
	}
	return file, nil
}
