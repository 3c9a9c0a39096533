package proc

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"slices"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"
)

const diesWithParent = true

func tiedToParent(attr syscall.SysProcAttr) *syscall.SysProcAttr {
	attr.Pdeathsig = syscall.SIGKILL
	return &attr
}

// executable names this very program, even after an upgrade replaced its file.
func executable() (string, error) { return cmp.Or(testKeeper, "/proc/self/exe"), nil }

// testKeeper is empty, but for a build with the race detector.
var testKeeper string

// adoptOrphans makes every descendant whose parent dies a child of this process.
func adoptOrphans() { unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) }

// survivors lists the keeper's children. As each dies, its own become the
// keeper's, so a keeper with no children has no descendants.
func survivors(hasChildren bool) []process {
	if !hasChildren {
		return nil
	}
	self := os.Getpid()
	return slices.DeleteFunc(processes(), func(p process) bool { return p.parent != self || p.group <= 1 })
}

func processes() []process {
	entries, _ := os.ReadDir("/proc")
	var all []process
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		stat, _ := os.ReadFile("/proc/" + entry.Name() + "/stat")
		// The fields follow the name, which is in brackets and may hold anything.
		fields := stat[bytes.LastIndexByte(stat, ')')+1:]
		p, state := process{pid: pid}, ""
		if _, err := fmt.Sscan(string(fields), &state, &p.parent, &p.group, &p.session); err == nil {
			all = append(all, p)
		}
	}
	return all
}
