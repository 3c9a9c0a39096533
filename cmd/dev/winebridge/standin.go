package main

import (
	"encoding/gob"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// standIn does the work of the program whose name this one has.
func standIn(args []string) (exitCode int, err error) {
	self, _ := os.Executable()
	program := strings.TrimSuffix(strings.ToLower(filepath.Base(self)), ".exe")
	if program == "powershell" {
		return runScript(args[len(args)-1])
	}
	conn, err := net.Dial("tcp", address)
	if err != nil {
		return 0, err
	}
	dir, _ := os.Getwd()
	out := &sender{encoder: gob.NewEncoder(conn)}
	if err := out.send(request{program, dir, args, os.Environ()}); err != nil {
		return 0, err
	}
	go func() {
		io.Copy(writerFunc(func(p []byte) error { return out.send(frame{Stream: stdin, Data: p}) }), os.Stdin)
		out.send(frame{End: true})
	}()
	for frames := gob.NewDecoder(conn); ; {
		var f frame
		if err := frames.Decode(&f); err != nil || f.End {
			return f.ExitCode, err
		}
		map[int]*os.File{stdout: os.Stdout, stderr: os.Stderr}[f.Stream].Write(f.Data)
	}
}

// runScript understands only what the server gives PowerShell for a command of plain words.
func runScript(script string) (exitCode int, err error) {
	first, _, _ := strings.Cut(script, "\n")
	_, line, _ := strings.Cut(first, "; ")
	words := strings.Fields(line)
	cmd := exec.Command(words[0], words[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		return 0, err
	}
	return cmd.ProcessState.ExitCode(), nil
}
