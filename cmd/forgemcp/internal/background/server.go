package background

import (
	"context"
	"encoding/json"
	"io"
	"net"
	"os"
	"path/filepath"
	"sync"
	"time"

	"forgemcp.example/forgemcp/cmd/forgemcp/internal/app"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/progress"
)

// checkInterval is how often a server looks whether it is still wanted.
const checkInterval = time.Second

// A Server answers the calls of one workspace. Serve's goroutine accepts connections, each connection has one of its
// own, and one more watches for the end.
type Server struct {
	// Dir and Name are those of its clients.
	Dir, Name string
	Workspace string
	// Idle is how long it lasts without a call.
	Idle time.Duration
	Call func(ctx context.Context, tool string, arguments []byte) (app.Answer, error)

	identity    Identity
	listener    *net.UnixListener
	socket      os.FileInfo
	root        os.FileInfo
	cancelCalls context.CancelFunc

	mu       sync.Mutex
	retired  bool
	calls    int
	lastCall time.Time
	// waiting are the connections of clients that wait for the process to end, which closes them.
	waiting []net.Conn
}

// Serve reads its identity from the client that started the process, closes ready once it listens, and returns when
// its last call has ended. The process should then end too.
func (s *Server) Serve(ctx context.Context, starter io.Reader, ready io.Closer) error {
	if err := json.NewDecoder(starter).Decode(&s.identity); err != nil {
		return err
	}
	// While the folder is open, one that takes its place cannot get the same inode.
	root, err := os.Open(s.Workspace)
	if err != nil {
		return err
	}
	defer root.Close()
	if s.root, err = root.Stat(); err != nil {
		return err
	}
	if err := s.listen(); err != nil {
		return err
	}
	ready.Close()

	ctx, s.cancelCalls = context.WithCancel(ctx)
	defer s.cancelCalls()
	s.lastCall = time.Now()
	go s.watch(ctx)
	var connections sync.WaitGroup
	for {
		conn, err := s.listener.Accept()
		if err != nil {
			s.retire()
			connections.Wait()
			return nil
		}
		connections.Go(func() { s.handle(ctx, conn) })
	}
}

func (s *Server) path() string { return filepath.Join(s.Dir, s.Name+socketSuffix) }

func (s *Server) listen() error {
	os.Remove(s.path()) // of a server that was killed, or does not answer
	err := within(s.Dir, func() (err error) {
		s.listener, err = net.ListenUnix("unix", &net.UnixAddr{Name: s.Name + socketSuffix, Net: "unix"})
		return err
	})
	if err != nil {
		return err
	}
	s.listener.SetUnlinkOnClose(false) // By then the file may be another server's.
	os.Chmod(s.path(), 0o600)          // The folder is private already.
	s.socket, err = os.Lstat(s.path())
	return err
}

func (s *Server) hasSocket() bool {
	now, err := os.Lstat(s.path())
	return err == nil && os.SameFile(now, s.socket)
}

// isCurrent reports whether the socket and the workspace are still those that the server started with.
func (s *Server) isCurrent() bool {
	now, err := os.Stat(s.Workspace)
	return err == nil && os.SameFile(now, s.root) && s.hasSocket()
}

func (s *Server) watch(ctx context.Context) {
	defer s.retire()
	tick := time.NewTicker(min(checkInterval, s.Idle))
	defer tick.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-tick.C:
		}
		s.mu.Lock()
		idle := s.calls == 0 && time.Since(s.lastCall) >= s.Idle
		s.mu.Unlock()
		if idle || !s.isCurrent() {
			return
		}
	}
}

// retire makes way for another server. Calls that were accepted go on to their end.
func (s *Server) retire() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.retired {
		return
	}
	s.retired = true
	if s.hasSocket() {
		os.Remove(s.path())
	}
	s.listener.Close()
}

func (s *Server) handle(ctx context.Context, conn net.Conn) {
	var r request
	conn.SetReadDeadline(time.Now().Add(limit.BackgroundReply))
	if err := json.NewDecoder(conn).Decode(&r); err != nil {
		conn.Close()
		return
	}
	conn.SetReadDeadline(time.Time{})
	replies := json.NewEncoder(conn)
	if r.Stop {
		s.retire()
		s.cancelCalls()
		s.closeAtExit(conn, true)
		replies.Encode(reply{Accepted: true})
		return
	}
	differs := s.identity.differences(r.Identity)
	leaves := len(differs) > 0 && r.Replace || !s.isCurrent()
	if leaves {
		s.retire()
	}
	if len(differs) > 0 || !s.beginCall() {
		replies.Encode(reply{Differs: differs})
		if !leaves || !s.closeAtExit(conn, false) {
			conn.Close()
		}
		return
	}
	defer s.endCall()
	defer conn.Close()
	if replies.Encode(reply{Accepted: true}) == nil {
		replies.Encode(s.run(ctx, conn, r))
	}
}

// closeAtExit leaves a connection open, so that its client can tell when the process is gone. Unless the calls have
// been cancelled, it does so only if there are none, since they may take long.
func (s *Server) closeAtExit(conn net.Conn, cancelled bool) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.calls > 0 && !cancelled {
		return false
	}
	s.waiting = append(s.waiting, conn)
	return true
}

func (s *Server) beginCall() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.retired {
		s.calls++
	}
	return !s.retired
}

func (s *Server) endCall() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.calls--
	s.lastCall = time.Now()
}

// run does a call's work, and cancels it when the client goes away.
func (s *Server) run(ctx context.Context, conn net.Conn, r request) reply {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		io.Copy(io.Discard, conn)
		cancel()
	}()
	// A client that is suspended must not keep a server from stopping.
	defer context.AfterFunc(ctx, func() { conn.SetWriteDeadline(time.Now().Add(limit.BackgroundReply)) })()
	paced, stop := progress.Paced(ctx, func(update progress.Update) error {
		return json.NewEncoder(conn).Encode(reply{Progress: &update})
	})
	defer stop()
	answer, err := s.Call(paced, r.Tool, r.Arguments)
	if err != nil {
		return reply{Error: fault.From(err)}
	}
	return reply{Answer: &answer}
}
