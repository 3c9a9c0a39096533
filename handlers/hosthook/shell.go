package hosthook

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"mvdan.cc/sh/v3/syntax"

	"forgemcp.example/forgemcp/gen/limit"
)

// shellFunctions stand in for the build programs in a host's shell. They call NewLog and ShowLog.
//
//go:embed functions.sh
var shellFunctions string

func (h Hook) addShellFunctions() error {
	if h.ShellFile == "" {
		return nil
	}
	var words []string
	for _, word := range h.LogCommand {
		quoted, err := syntax.Quote(word, syntax.LangBash)
		if err != nil {
			return err
		}
		words = append(words, quoted)
	}
	script := strings.ReplaceAll(shellFunctions, "@LOG@", strings.Join(words, " "))
	// A session starts again each time that it is resumed or compacted.
	if old, _ := os.ReadFile(h.ShellFile); strings.Contains(string(old), script) {
		return nil
	}
	file, err := os.OpenFile(h.ShellFile, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteString(script)
	return errors.Join(err, file.Close())
}

const runningPattern = "running-*.log"

// NewLog returns an empty file for a command's output, or "" if the command is no build.
func (h Hook) NewLog(command []string) (string, error) {
	if !isBuild(command) {
		return "", nil
	}
	return h.store(runningPattern, "")
}

// ShowLog waits for the exit code of a build that is under way, and then prints its log
// or the short form. Of a slow command it first says where to look, since the host may stop waiting.
//
// The command wrote that log itself, secrets included, so it is removed. After an error the shell prints it instead.
func (h Hook) ShowLog(ctx context.Context, b Build, exitCode io.Reader, out io.Writer) error {
	if err := h.printLog(ctx, b, exitCode, out); err != nil {
		return err
	}
	if isRunning, _ := filepath.Match(runningPattern, filepath.Base(b.Log)); isRunning {
		os.Remove(b.Log)
	}
	return nil
}

func (h Hook) printLog(ctx context.Context, b Build, exitCode io.Reader, out io.Writer) error {
	file, err := os.Open(b.Log)
	if err != nil {
		return err
	}
	defer file.Close()
	ended := make(chan error, 1)
	go func() {
		_, err := fmt.Fscanln(exitCode, &b.ExitCode)
		ended <- err
	}()
	select {
	case err = <-ended:
	case <-time.After(limit.HostHookTime):
		fmt.Fprintln(out, "Until this command ends, its output is in", b.Log)
		err = <-ended
	}
	if err != nil {
		// The command was ended from outside, and its last lines say where.
		_, err := io.Copy(out, file)
		return err
	}
	info, err := file.Stat()
	if err != nil {
		return err
	}
	// A failure to condense leaves the whole log to be printed.
	if text, _ := h.shorten(ctx, b, io.NewSectionReader(file, 0, info.Size())); text != "" {
		_, err = fmt.Fprintln(out, text)
		return err
	}
	_, err = io.Copy(out, file)
	return err
}
