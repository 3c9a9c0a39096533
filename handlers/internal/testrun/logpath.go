package testrun

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/runtime/lazy"
)

// reportFiles finds the reports that a sanitizer's log_path option took out of
// a test's output. A test's own properties can set it, and nothing overrides those.
type reportFiles struct {
	env   []string // the sanitizers' options that every test starts with
	since time.Time
	// read counts the bytes taken from each file. Tests may share a log_path.
	read map[string]int64
}

func newReportFiles(env []string) *reportFiles {
	const fileClockLag = 20 * time.Millisecond
	env = slices.DeleteFunc(env, func(entry string) bool { return !strings.Contains(entry, "SAN_OPTIONS=") })
	return &reportFiles{env: env, since: time.Now().Add(-fileClockLag), read: map[string]int64{}}
}

var logPathOption = lazy.Regexp(`\blog_path=(?:"([^"]*)"|'([^']*)'|([^\s:,]+))`)

// logPaths returns how the names of a test's report files start. Its command
// counts too, since that may be "cmake -E env".
func (f *reportFiles) logPaths(test *build.Test) (prefixes []string) {
	for _, word := range slices.Concat(test.Environ(f.env), test.Command) {
		_, options, _ := strings.Cut(word, "SAN_OPTIONS=")
		for _, m := range logPathOption.Get().FindAllStringSubmatch(options, -1) {
			prefix := m[1] + m[2] + m[3]
			if prefix == "stderr" || prefix == "stdout" {
				continue
			}
			if !filepath.IsAbs(prefix) {
				prefix = test.Dir + string(filepath.Separator) + prefix
			}
			prefixes = append(prefixes, prefix+".")
		}
	}
	return prefixes
}

// copyNew writes what this run has added to the report files of a test that ended.
func (f *reportFiles) copyNew(to io.Writer, test *build.Test) {
	for _, prefix := range f.logPaths(test) {
		dir, start := filepath.Split(prefix)
		entries, _ := os.ReadDir(dir) // no folder, no reports
		for _, entry := range entries {
			if !strings.HasPrefix(entry.Name(), start) || !entry.Type().IsRegular() {
				continue
			}
			path := filepath.Join(dir, entry.Name())
			if info, err := entry.Info(); err != nil || info.ModTime().Before(f.since) || info.Size() <= f.read[path] {
				continue
			}
			if file, err := os.Open(path); err == nil {
				n, _ := io.Copy(to, io.NewSectionReader(file, f.read[path], 1<<62))
				f.read[path] += n
				file.Close()
			}
		}
	}
}
