//go:build container

package image_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/icmd"
	"gotest.tools/v3/poll"

	"forgemcp.example/forgemcp/cmd/dev/image"
)

func TestImageChoosesItsUser(t *testing.T) {
	// It prints the user, the groups, how many sets of capabilities are empty, and whether privileges can be gained.
	const identity = `touch "$HOME/file" && echo $(id -u) $(id -G) $(grep -cE '^Cap.*\s0+$' /proc/1/status) $(grep NoNewPrivs /proc/1/status)`
	for _, c := range []struct {
		name, owner, user string
		dropAll, readOnly bool
		want              string
	}{
		{name: "the owner", owner: "4321:8765", want: "4321 8765 5"},
		{name: "an owner that the image knows", owner: "65534:65534", want: "65534 65534 5"},
		{name: "a mount of root's", owner: "0:0", want: "0 0 5"},
		{name: "a mount of root's without capabilities", owner: "0:0", dropAll: true, want: "0 0 5"},
		// Only root can empty the bounding set, which gives nothing while no privileges can be gained.
		{name: "--user", owner: "4321:8765", user: "4321:8765", want: "4321 8765 4"},
		{name: "--user that is not the owner", owner: "0:0", user: "77:88", want: "77 88 4"},
		{name: "--user without capabilities", owner: "4321:8765", user: "4321:8765", dropAll: true, want: "4321 8765 5"},
		{name: "--read-only", owner: "4321:8765", readOnly: true, want: "4321 8765 5"},
	} {
		t.Run(c.name, func(t *testing.T) {
			dir := project(t, t.TempDir())
			onHost(t, dir, "chmod 777 . && chown -R "+c.owner+" .")
			o := mounting(dir)
			if c.readOnly {
				o = mounting(dir, image.Volume{Host: t.TempDir(), Path: "/cache"})
			}
			o.User, o.DropCapabilities, o.ReadOnly = c.user, c.dropAll, c.readOnly
			result := run(stage(t, ""), o, "sh", "-c", identity)
			assert.Equal(t, result.Combined(), c.want+" NoNewPrivs: 1\n")
			serve(t, stage(t, ""), o).Call("git__status", nil).Want(`{"branch":"main","clean":true}`)
			assert.Equal(t, onHost(t, dir, "find . -printf '%U:%G\n' | sort -u"), c.owner+"\n")
		})
	}
}

func TestImageNamesAnUnknownOwner(t *testing.T) {
	run(stage(t, ""), mounting(project(t, t.TempDir())), "sh", "-c", "whoami").Assert(t, icmd.Expected{Out: "forgemcp"})
}

func TestImageSaysWhyItCannotStart(t *testing.T) {
	volumes := mounting(project(t, t.TempDir())).Volumes
	for message, o := range map[string]image.Options{
		"no project is mounted at /project": {},
		"add --user 4321:8765":              {Volumes: volumes, DropCapabilities: true},
		"mount a volume at /cache":          {Volumes: volumes, ReadOnly: true},
	} {
		run(stage(t, ""), o).Assert(t, icmd.Expected{ExitCode: 2, Out: icmd.None, Err: message})
	}
}

func TestImageKeepsStateInAVolume(t *testing.T) {
	volume := t.TempDir()
	o := mounting(project(t, t.TempDir()), image.Volume{Host: volume, Path: "/cache"})
	run(stage(t, ""), o, "--toolsets=todo", "call", "todo__add", `{"title":"mend the till"}`).Assert(t, icmd.Success)
	run(stage(t, ""), o, "--toolsets=todo", "call", "todo__list").Assert(t, icmd.Expected{Out: "mend the till"})
	assertOwnsAll(t, filepath.Join(volume, "4321"))
}

func TestImageReapsOrphans(t *testing.T) {
	// tail waits until the orphan is reaped. It replaces the shell, which as process 1 would reap it too.
	const script = `orphan=$(sleep 0.1 >/dev/null & echo $!); exec timeout 20 tail --pid=$orphan -s 0.1 -f /dev/null`
	run(stage(t, ""), mounting(project(t, t.TempDir())), "sh", "-c", script).Assert(t, icmd.Success)
}

func TestImageEndsOnSIGTERM(t *testing.T) {
	s := serve(t, stage(t, ""), mounting(project(t, t.TempDir())))
	// Two unshare processes stand before the container's process 1, to which `docker stop` sends the signal.
	first := childOf(t, childOf(t, s.Process.Pid))
	assert.NilError(t, syscall.Kill(first, syscall.SIGTERM))
	waitForEnd(t, first)
}

func TestImageEndsWithTheRow(t *testing.T) {
	dir := project(t, t.TempDir())
	container := icmd.StartCmd(icmd.Cmd{Command: stage(t, "").Command(mounting(dir), "sh", "-c", "touch ready; sleep 600")})
	assert.NilError(t, container.Error)
	poll.WaitOn(t, poll.FileExists(filepath.Join(dir, "ready")))
	assert.Assert(t, !strings.Contains(onHost(t, dir, "cat /proc/mounts"), stage(t, "").Empty))
	first := childOf(t, childOf(t, container.Cmd.Process.Pid))
	assert.NilError(t, container.Cmd.Process.Kill())
	waitForEnd(t, first)
	container.Cmd.Wait()
}

func childOf(t *testing.T, pid int) int {
	list, err := os.ReadFile(fmt.Sprintf("/proc/%d/task/%[1]d/children", pid))
	assert.NilError(t, err)
	child, err := strconv.Atoi(strings.TrimSpace(string(list)))
	assert.NilError(t, err)
	return child
}

func waitForEnd(t *testing.T, pid int) {
	poll.WaitOn(t, func(poll.LogT) poll.Result {
		if syscall.Kill(pid, 0) == nil {
			return poll.Continue("process %d still runs", pid)
		}
		return poll.Success()
	})
}
