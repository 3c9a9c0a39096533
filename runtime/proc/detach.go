package proc

import (
	"io"
	"os"
)

// Detach starts another copy of this program that outlives it, apart from its terminal and its open files. It is the
// one process that no keeper looks after, so it must end by itself. The pipes are its input and its output.
func Detach(args, env []string, stderr *os.File) (input io.WriteCloser, output io.ReadCloser, err error) {
	self, err := os.Executable()
	if err != nil {
		return nil, nil, err
	}
	childInput, input, err := os.Pipe()
	if err != nil {
		return nil, nil, err
	}
	defer childInput.Close()
	output, childOutput, err := os.Pipe()
	if err != nil {
		input.Close()
		return nil, nil, err
	}
	defer childOutput.Close()
	child, err := os.StartProcess(self, append([]string{self}, args...), &os.ProcAttr{
		Env: env, Files: []*os.File{childInput, childOutput, stderr}, Sys: prepareDetached(),
	})
	if err != nil {
		input.Close()
		output.Close()
		return nil, nil, err
	}
	return input, output, child.Release()
}
