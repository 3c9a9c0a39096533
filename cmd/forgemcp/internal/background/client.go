package background

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"time"

	"forgemcp.example/forgemcp/cmd/forgemcp/internal/app"
	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/runtime/bound"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/filelock"
	"forgemcp.example/forgemcp/runtime/hostfs"
	"forgemcp.example/forgemcp/runtime/proc"
	"forgemcp.example/forgemcp/runtime/progress"
)

// A Client calls the server of a name, whose files are in Dir.
type Client struct {
	Dir, Name string
	Identity  Identity
	// With Arguments and Env, this program calls [Server.Serve].
	Arguments, Env []string
	// Note is told when a server is replaced or passed over, and why.
	Note func(string)
}

// An Unavailable error means that no server took the call, so the caller may run it itself.
type Unavailable struct {
	// Cause is nil if none was to be started.
	Cause error
}

func (u Unavailable) Error() string { return fmt.Sprint("there is no background server: ", u.Cause) }

// Call runs a call to its end, and passes its progress on to ctx. With start, a server is started unless a matching
// one runs. When ctx ends, the call is cancelled.
func (c *Client) Call(ctx context.Context, tool string, arguments []byte, start bool) (app.Answer, error) {
	link, err := c.submit(ctx, request{Identity: c.Identity, Replace: start, Tool: tool, Arguments: arguments})
	if err != nil {
		return app.Answer{}, cmp.Or(ctx.Err(), err)
	}
	defer link.Close()
	// The server cancels the call when its input ends, and answers once the work has.
	defer context.AfterFunc(ctx, func() {
		link.CloseWrite()
		link.SetDeadline(time.Now().Add(limit.BackgroundReply))
	})()
	for {
		var r reply
		switch err := link.replies.Decode(&r); {
		case err != nil:
			return app.Answer{}, fault.New(errcode.ToolFailed, "the background server ended during the call").
				WithHint("call again, which starts another; if it crashed, %s says why", c.file(logSuffix))
		case r.Error != nil:
			return app.Answer{}, r.Error
		case r.Answer != nil:
			return *r.Answer, nil
		case r.Progress != nil:
			progress.Report(ctx, r.Progress.Message, r.Progress.Done, r.Progress.Total)
		}
	}
}

func (c *Client) file(suffix string) string { return filepath.Join(c.Dir, c.Name+suffix) }

// submit returns a connection on which the request was accepted.
func (c *Client) submit(ctx context.Context, r request) (*link, error) {
	if _, err := os.Lstat(c.file(socketSuffix)); err != nil && !r.Replace {
		return nil, Unavailable{}
	}
	if err := makePrivate(c.Dir); err != nil {
		return nil, Unavailable{hostfs.Cause(err)}
	}
	// The holder may be suspended, and may wait for a server to end and for another to start.
	patience, cancel := context.WithTimeout(ctx, 3*limit.BackgroundReply)
	defer cancel()
	release, err := filelock.Wait(patience, c.file(lockSuffix))
	if err != nil {
		return nil, Unavailable{errors.New("another call has been starting one for too long")}
	}
	defer release()

	link, differs, err := c.offer(ctx, r)
	switch {
	case err == nil:
		return link, nil
	case len(differs) > 0 && r.Replace:
		c.Note("replacing the background server, which differs in " + bound.Few(differs))
	case len(differs) > 0:
		c.Note("not using the background server, which differs in " + bound.Few(differs))
	}
	if !r.Replace || ctx.Err() != nil {
		return nil, Unavailable{}
	}
	if err := c.start(ctx); err != nil {
		return nil, Unavailable{err}
	}
	if link, _, err = c.offer(ctx, r); err != nil {
		return nil, Unavailable{err}
	}
	return link, nil
}

// A link is a connection to a server.
type link struct {
	*net.UnixConn
	replies *json.Decoder
}

// offer sends a request to the server that listens now. After an error the request was not run.
func (c *Client) offer(ctx context.Context, r request) (_ *link, differs []string, err error) {
	var conn *net.UnixConn
	err = within(c.Dir, func() (err error) {
		conn, err = net.DialUnix("unix", nil, &net.UnixAddr{Name: c.Name + socketSuffix, Net: "unix"})
		return err
	})
	if err != nil {
		return nil, nil, err
	}
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	conn.SetDeadline(time.Now().Add(limit.BackgroundReply))
	l := &link{conn, json.NewDecoder(conn)}
	var first reply
	if err = json.NewEncoder(conn).Encode(r); err == nil {
		err = l.replies.Decode(&first)
	}
	if err == nil && first.Accepted {
		conn.SetDeadline(time.Time{})
		return l, nil, nil
	}
	// A server that makes way closes the connection as it ends. Its debugger may hold a port or a board until then.
	io.Copy(io.Discard, conn)
	conn.Close()
	return nil, first.Differs, cmp.Or(err, errors.New("it refused the call"))
}

// start starts a server, and returns once that listens or has failed.
func (c *Client) start(ctx context.Context) error {
	log, err := os.OpenFile(c.file(logSuffix), os.O_WRONLY|os.O_CREATE|os.O_TRUNC|os.O_APPEND, 0o600)
	if err != nil {
		return hostfs.Cause(err)
	}
	defer log.Close()
	input, output, err := proc.Detach(c.Arguments, c.Env, log)
	if err != nil {
		return err
	}
	defer output.Close()
	defer input.Close()
	closed := make(chan struct{})
	go func() {
		defer close(closed)
		json.NewEncoder(input).Encode(c.Identity)
		io.Copy(io.Discard, output)
	}()
	select {
	case <-closed:
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(limit.BackgroundReply):
		return errors.New("it did not start in time")
	}
	if _, err := os.Lstat(c.file(socketSuffix)); err != nil {
		said, _ := hostfs.Read(c.file(logSuffix), limit.ErrorText)
		return errors.New(cmp.Or(strings.TrimPrefix(strings.TrimSpace(string(said)), "forgemcp: "), "it ended at once"))
	}
	return nil
}

// Stop ends every server whose files are in dir, waits until they are gone, and returns how many there were.
func Stop(ctx context.Context, dir string) (stopped int, err error) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		// A server that is just starting has a lock, and no socket yet.
		if name, ok := strings.CutSuffix(entry.Name(), lockSuffix); ok {
			found, stopErr := (&Client{Dir: dir, Name: name}).stop(ctx)
			if err = errors.Join(err, stopErr); found {
				stopped++
			}
		}
	}
	return stopped, err
}

func (c *Client) stop(ctx context.Context) (found bool, err error) {
	release, err := filelock.Wait(ctx, c.file(lockSuffix))
	if err != nil {
		return false, err
	}
	defer release()
	link, _, err := c.offer(ctx, request{Stop: true})
	// Without its socket, even a server that does not answer now ends when it next runs.
	os.Remove(c.file(socketSuffix))
	if err == nil {
		defer link.Close()
		defer context.AfterFunc(ctx, func() { link.Close() })()
		link.SetDeadline(time.Now().Add(limit.BackgroundReply))
		_, err = io.Copy(io.Discard, link)
		found = true
	}
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return false, errors.New("a background server was told to stop, but has not ended yet")
	}
	return found, ctx.Err()
}
