package proc

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/windows"
	"gotest.tools/v3/assert"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/runtime/fault"
)

// The test binary is also the programs that the tests start.
const actAs = "act-as"

func TestMain(m *testing.M) {
	if len(os.Args) < 3 || os.Args[1] != actAs {
		os.Exit(m.Run())
	}
	switch args := os.Args[3:]; os.Args[2] {
	case "exit":
		code, _ := strconv.ParseInt(args[0], 0, 64)
		os.Exit(int(code))
	case "echo":
		fmt.Printf("%q %s ", args, os.Getenv("A"))
		io.Copy(os.Stdout, os.Stdin)
	case "server":
		c := role("parent")
		c.Stdin, c.Stdout = os.Stdin, os.Stdout
		NewRunner(os.Environ()).Run(context.Background(), c)
	case "parent":
		startRelative("child")
		fmt.Scanln(new(string))
	case "child":
		startRelative("grandchild")
		time.Sleep(10 * time.Minute)
	case "grandchild":
		fmt.Println(os.Getpid())
		time.Sleep(10 * time.Minute)
	}
}

// startRelative prints this process's id, and starts one that holds the output in a process group of its own.
func startRelative(name string) {
	fmt.Println(os.Getpid())
	cmd := exec.Command(role(name).Path, role(name).Args...)
	cmd.Stdout, cmd.SysProcAttr = os.Stdout, &windows.SysProcAttr{CreationFlags: windows.CREATE_NEW_PROCESS_GROUP}
	cmd.Start()
}

func role(words ...string) Command {
	self, _ := os.Executable()
	return Command{Path: self, Args: append([]string{actAs}, words...)}
}

func newRunner(t *testing.T) *Runner {
	r := NewRunner(append(os.Environ(), "A=runner"))
	t.Cleanup(r.Close)
	return r
}

// openFamily returns handles to the parent, its child and its grandchild, since ids may be used again.
func openFamily(t *testing.T, output io.Reader) (family [3]windows.Handle) {
	lines := bufio.NewReader(output)
	for i := range family {
		var pid uint32
		_, err := fmt.Fscanln(lines, &pid)
		assert.NilError(t, err)
		family[i], err = windows.OpenProcess(windows.SYNCHRONIZE, false, pid)
		assert.NilError(t, err)
		t.Cleanup(func() { windows.CloseHandle(family[i]) })
	}
	return family
}

func awaitGone(t *testing.T, family [3]windows.Handle) {
	for i, process := range family {
		event, err := windows.WaitForSingleObject(process, uint32(time.Minute.Milliseconds()))
		assert.Assert(t, err == nil && event == windows.WAIT_OBJECT_0, "generation %d is alive", i)
	}
}

func TestNoDescendantSurvives(t *testing.T) {
	for name, c := range map[string]struct {
		end  func(*Runner, *Process, context.CancelFunc)
		want error
	}{
		"exit":   {func(_ *Runner, p *Process, _ context.CancelFunc) { io.WriteString(p.Stdin, "go\n") }, nil},
		"cancel": {func(_ *Runner, _ *Process, cancel context.CancelFunc) { cancel() }, context.Canceled},
		"stop":   {func(_ *Runner, p *Process, _ context.CancelFunc) { p.Stop(0) }, nil},
		"close":  {func(r *Runner, _ *Process, _ context.CancelFunc) { r.Close() }, context.Canceled},
	} {
		t.Run(name, func(t *testing.T) {
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			r := newRunner(t)
			p, err := r.Start(ctx, role("parent"))
			assert.NilError(t, err)
			family := openFamily(t, p.Stdout)
			c.end(r, p, cancel)
			_, err = p.Wait()
			assert.Equal(t, err, c.want)
			awaitGone(t, family)
		})
	}
}

func TestNothingOutlivesAKilledServer(t *testing.T) {
	server := exec.Command(role("server").Path, role("server").Args...)
	_, err := server.StdinPipe()
	assert.NilError(t, err)
	stdout, err := server.StdoutPipe()
	assert.NilError(t, err)
	assert.NilError(t, server.Start())
	family := openFamily(t, stdout)
	assert.NilError(t, server.Process.Kill())
	awaitGone(t, family)
	server.Wait()
}

func TestTimeOutIsAResult(t *testing.T) {
	c := role("child")
	c.Timeout = 500 * time.Millisecond
	_, _, result, err := newRunner(t).Output(t.Context(), c)
	assert.NilError(t, err)
	assert.Assert(t, result.TimedOut && !result.OK())
}

func TestResultIsTheProgramsOwn(t *testing.T) {
	for code, signal := range map[int64]string{0: "", 3: "", 0xffffffff: "", 0xc0000374: WindowsCrash(0xc0000374)} {
		result, err := newRunner(t).Run(t.Context(), role("exit", fmt.Sprint(code)))
		assert.NilError(t, err)
		assert.Equal(t, uint32(result.ExitCode), uint32(code))
		assert.Equal(t, result.Signal, signal)
	}
}

func TestArgumentsEnvironmentAndInput(t *testing.T) {
	args, big := []string{"", "a b", `"q"`, `back\`, `end \`, "%A%", "é日"}, strings.Repeat("\x94123456789", 200_000)
	c := role(append([]string{"echo"}, args...)...)
	c.Env, c.Stdin = []string{"a=call"}, strings.NewReader(big)
	stdout, _, _, err := newRunner(t).Output(t.Context(), c)
	assert.NilError(t, err)
	assert.Assert(t, string(stdout) == fmt.Sprintf("%q call %s", args, big), "%.100s", stdout)
}

func TestFailedStartIsCodedAndPathFree(t *testing.T) {
	dir := t.TempDir()
	_, err := newRunner(t).Run(t.Context(), Command{Path: filepath.Join(dir, "gone.exe")})
	assert.Assert(t, fault.Is(err, errcode.ToolUnavailable) && !strings.Contains(err.Error(), dir), err)
}
