package main

import (
	"bytes"
	"context"
	"encoding/gob"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
)

// programs are all that the bridge runs, by their names on Windows.
var programs = map[string]string{"git": "git", "rg": "rg", "make": "make", "gcc": "x86_64-w64-mingw32-gcc"}

var (
	passedVariable = regexp.MustCompile(`^(GIT_\w+|HOME|XDG_CONFIG_HOME|LC_ALL|GNUMAKEFLAGS)=`)
	onDriveC       = regexp.MustCompile(`(?is)^([^=]*=)?C:([\\/].*)`)
)

// serve runs the stand-ins' requests. drive is the folder that Wine shows as C:.
func serve(drive string) error {
	drive, err := filepath.Abs(drive)
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", address)
	for err == nil {
		var conn net.Conn
		if conn, err = listener.Accept(); err == nil {
			go answer(conn, drive)
		}
	}
	return err
}

func answer(conn net.Conn, drive string) {
	defer conn.Close()
	in, out := gob.NewDecoder(conn), &sender{encoder: gob.NewEncoder(conn)}
	var r request
	if in.Decode(&r) != nil {
		return
	}
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	cmd := r.command(ctx, drive)
	stream := func(number int) writerFunc {
		return func(p []byte) error {
			return out.send(frame{Stream: number, Data: bytes.ReplaceAll(p, []byte(drive), []byte("C:"))})
		}
	}
	cmd.Stdout, cmd.Stderr = stream(stdout), stream(stderr)
	input, _ := cmd.StdinPipe()
	go func() {
		defer cancel() // The stand-in is gone.
		for f := (frame{}); in.Decode(&f) == nil; f = (frame{}) {
			if input.Write(f.Data); f.End {
				input.Close()
			}
		}
	}()
	if err := cmd.Run(); cmd.ProcessState == nil {
		fmt.Fprintln(cmd.Stderr, "winebridge:", err)
	}
	out.send(frame{End: true, ExitCode: cmd.ProcessState.ExitCode()})
	// Closing with input unread would reset the connection, and lose the last frames.
	<-ctx.Done()
}

func (r request) command(ctx context.Context, drive string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, programs[r.Program])
	cmd.Dir, cmd.Env = onLinux(r.Dir, drive), []string{"PATH=" + os.Getenv("PATH"), "CC=" + programs["gcc"]}
	for _, arg := range r.Args {
		cmd.Args = append(cmd.Args, onLinux(arg, drive))
	}
	for _, entry := range r.Env {
		if passedVariable.MatchString(entry) {
			cmd.Env = append(cmd.Env, onLinux(entry, drive))
		}
	}
	return cmd
}

// onLinux translates a word that is a path, or that has one after "=".
func onLinux(word, drive string) string {
	if m := onDriveC.FindStringSubmatch(word); m != nil {
		return m[1] + drive + strings.ReplaceAll(m[2], `\`, "/")
	}
	if name, found := strings.CutSuffix(word, "=NUL"); found {
		return name + "=" + os.DevNull
	}
	return word
}
