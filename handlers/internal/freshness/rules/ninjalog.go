package rules

import (
	"bytes"
	"encoding/binary"
	"runtime"
	"strconv"
	"strings"
	"time"

	"forgemcp.example/forgemcp/handlers/internal/freshness"
)

// A run is an output's last entry in .ninja_log.
type run struct {
	// logged is the output's time, or that of its newest input if the command left it as it was.
	// From version 6 of the log, it is mostly when the command began.
	logged time.Time
	// start counts from the start of its build.
	start, took time.Duration
	// revoked means that Ninja will run the step again.
	revoked bool
}

// parseRun reads "start end time output hash".
func parseRun(line []byte) (output string, r run, ok bool) {
	fields := strings.Split(string(line), "\t")
	if len(fields) != 5 {
		return "", r, false
	}
	var numbers [3]int64
	for i := range numbers {
		var err error
		if numbers[i], err = strconv.ParseInt(fields[i], 10, 64); err != nil {
			return "", r, false
		}
	}
	r = run{logged: time.Unix(0, numbers[2]), took: time.Duration(numbers[1]-numbers[0]) * time.Millisecond}
	r.start = time.Duration(numbers[0]) * time.Millisecond
	r.revoked = fields[4] == freshness.RevokedHash
	if runtime.GOOS == "windows" {
		// There Ninja counts tenths of microseconds, from 400 years of its own length after 1601.
		const epoch = 12622770400 - 11644473600
		r.logged = time.Unix(epoch, numbers[2]*100)
	}
	return fields[3], r, true
}

// A depsLog is .ninja_deps, which has the files that each compilation read.
type depsLog struct {
	paths []string
	// inputs has, for each output, indexes of paths in four bytes each.
	inputs map[string][]byte
}

// parseDeps stops at the first damage, as Ninja does.
func parseDeps(data []byte) depsLog {
	log := depsLog{inputs: map[string][]byte{}}
	data, ok := bytes.CutPrefix(data, []byte("# ninjadeps\n\x04\x00\x00\x00"))
	for ok && len(data) >= 4 {
		head := binary.LittleEndian.Uint32(data)
		size, isDeps := int(head&^(1<<31)), head>>31 == 1
		if size < 4 || size%4 != 0 || size > len(data)-4 {
			break
		}
		body := data[4 : 4+size]
		data = data[4+size:]
		if isDeps {
			output := binary.LittleEndian.Uint32(body)
			if ok = size >= 12 && int64(output) < int64(len(log.paths)); ok {
				log.inputs[log.paths[output]] = body[12:]
			}
		} else if ok = ^binary.LittleEndian.Uint32(body[size-4:]) == uint32(len(log.paths)); ok {
			log.paths = append(log.paths, string(bytes.TrimRight(body[:size-4], "\x00")))
		}
	}
	return log
}

// each yields the indexes of the paths that an output's command read.
func (l depsLog) each(output string) func(yield func(int) bool) {
	return func(yield func(int) bool) {
		for rest := l.inputs[output]; len(rest) > 0; rest = rest[4:] {
			if index := binary.LittleEndian.Uint32(rest); int64(index) < int64(len(l.paths)) && !yield(int(index)) {
				return
			}
		}
	}
}
