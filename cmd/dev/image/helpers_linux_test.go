//go:build container

package image_test

import (
	"encoding/binary"
	"encoding/json"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
	"gotest.tools/v3/assert"
	"gotest.tools/v3/icmd"

	"forgemcp.example/forgemcp/cmd/dev/image"
	"forgemcp.example/forgemcp/runtime/mcptest"
)

// The image has no user or group with these numbers.
const uid, gid = 4321, 8765

// stage returns an image that the matrix row has built; "" is that of a plain `docker build`.
func stage(t *testing.T, name string) image.Image {
	text, err := os.ReadFile(os.Getenv("FORGEMCP_TEST_IMAGES"))
	assert.NilError(t, err, "`go run ./cmd/dev matrix container` runs these tests")
	var images map[string]image.Image
	assert.NilError(t, json.Unmarshal(text, &images))
	assert.Assert(t, images[name].Layers != nil, "the Dockerfile has no stage %q", name)
	return images[name]
}

// project makes a folder a repository that belongs to uid and gid.
func project(t *testing.T, dir string) string {
	onHost(t, dir, "git init -q -b main && git add . && git commit -q --allow-empty -m start && chown -R 4321:8765 .")
	return dir
}

func onHost(t *testing.T, dir, script string) string {
	t.Helper()
	cmd := exec.Command("sh", "-c", script)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), mcptest.GitEnv()...)
	output, err := cmd.CombinedOutput()
	assert.NilError(t, err, "%s", output)
	return string(output)
}

// mounting returns the options of `-v DIR:/project`, and any more volumes.
func mounting(dir string, more ...image.Volume) image.Options {
	return image.Options{Volumes: append([]image.Volume{{Host: dir, Path: "/project"}}, more...)}
}

// withRandomAddresses adds the rule of Docker's seccomp profile that debuggers and sanitizers run into:
// a program cannot turn address randomization off.
func withRandomAddresses(t *testing.T, im image.Image, o image.Options) (image.Image, image.Options) {
	const load, jump = unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, unix.BPF_JMP | unix.BPF_K
	const callNumber, firstArgument, query, noRandomize = 0, 16, 0xffffffff, 0x40000
	filter, err := binary.Append(nil, binary.NativeEndian, []unix.SockFilter{
		{Code: load, K: callNumber},
		{Code: jump | unix.BPF_JEQ, K: unix.SYS_PERSONALITY, Jf: 4},
		{Code: load, K: firstArgument},
		{Code: jump | unix.BPF_JEQ, K: query, Jt: 2},
		{Code: jump | unix.BPF_JSET, K: noRandomize, Jf: 1},
		{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ERRNO | uint32(unix.EPERM)},
		{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ALLOW},
	})
	assert.NilError(t, err)
	folder := mcptest.WriteFiles(t, t.TempDir(), map[string]string{"filter": string(filter)})
	o.Volumes = append(o.Volumes, image.Volume{Host: folder, Path: "/seccomp"})
	im.Entrypoint = append([]string{"setpriv", "--seccomp-filter", "/seccomp/filter"}, im.Entrypoint...)
	run(im, o, "sh", "-c", "setarch -R true").Assert(t, icmd.Expected{ExitCode: 1, Err: "Operation not permitted"})
	return im, o
}

func serve(t *testing.T, im image.Image, o image.Options, flags ...string) *mcptest.Server {
	t.Helper()
	return mcptest.StartWith(t, mcptest.Options{Command: im.Command(o), Flags: flags})
}

func run(im image.Image, o image.Options, args ...string) *icmd.Result {
	return icmd.RunCmd(icmd.Cmd{Command: im.Command(o, args...)})
}

func assertOwnsAll(t *testing.T, dir string) {
	t.Helper()
	assert.NilError(t, filepath.Walk(dir, func(name string, info fs.FileInfo, err error) error {
		if err == nil {
			owner := info.Sys().(*syscall.Stat_t)
			assert.Assert(t, owner.Uid == uid && owner.Gid == gid, "%s belongs to %d:%d", name, owner.Uid, owner.Gid)
		}
		return err
	}))
}
