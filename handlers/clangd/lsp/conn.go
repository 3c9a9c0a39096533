// Package lsp is the client side of the Language Server Protocol: framing,
// requests, and the types that several tools share.
package lsp

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"sync"

	"forgemcp.example/forgemcp/gen/limit"
)

// ErrClosed says that the server has gone, or has stopped speaking the protocol.
var ErrClosed = errors.New("the language server has ended")

// MethodNotFound is the Code of a request that the server does not know.
const MethodNotFound = -32601

// Error is a server's refusal.
type Error struct {
	Code    int    `json:"code"`
	Message string `json:"message"`
}

func (e *Error) Error() string { return e.Message }

// A Listener hears the server's notifications and requests, in order, and must
// not block. What it returns answers a request.
type Listener func(method string, params json.RawMessage) (result any)

// A Framing appends one message to what is sent to a server.
type Framing func(sent, body []byte) []byte

// WithHeader is the protocol's own framing.
func WithHeader(sent, body []byte) []byte {
	return append(fmt.Appendf(sent, "Content-Length: %d\r\n\r\n", len(body)), body...)
}

// Conn is a connection to a server. It is safe for concurrent use, and no
// method blocks on a server that has stopped reading.
type Conn struct {
	frame  Framing
	listen Listener
	done   chan struct{}
	queued chan struct{}

	mu      sync.Mutex
	outbox  []byte
	lastID  int
	waiting map[string]chan message
}

type message struct {
	ID     json.RawMessage `json:"id"`
	Method string          `json:"method"`
	Params json.RawMessage `json:"params"`
	Result json.RawMessage `json:"result"`
	Error  *Error          `json:"error"`
}

// Connect talks to a server until its output ends.
func Connect(input io.Writer, output io.Reader, frame Framing, listen Listener) *Conn {
	c := &Conn{
		frame: frame, listen: listen,
		done: make(chan struct{}), queued: make(chan struct{}, 1), waiting: map[string]chan message{},
	}
	go c.write(input)
	go c.read(bufio.NewReaderSize(output, 64<<10))
	return c
}

// Done is closed when the server's output has ended.
func (c *Conn) Done() <-chan struct{} { return c.done }

// Notify sends a notification.
func (c *Conn) Notify(method string, params any) {
	c.send(Object{"method": method, "params": params})
}

// Call sends a request and decodes its answer into result, which may be nil.
// Ending ctx cancels the request.
func (c *Conn) Call(ctx context.Context, method string, params, result any) error {
	answer := make(chan message, 1)
	c.mu.Lock()
	c.lastID++
	id := c.lastID
	c.waiting[strconv.Itoa(id)] = answer
	c.mu.Unlock()
	c.send(Object{"id": id, "method": method, "params": params})

	select {
	case m := <-answer:
		if m.Error != nil {
			return m.Error
		}
		if result == nil || len(m.Result) == 0 {
			return nil
		}
		return json.Unmarshal(m.Result, result)
	case <-c.done:
		return ErrClosed
	case <-ctx.Done():
		c.claim(strconv.Itoa(id))
		c.Notify("$/cancelRequest", Object{"id": id})
		return ctx.Err()
	}
}

// claim returns who waits for a request's answer, once.
func (c *Conn) claim(id string) chan message {
	c.mu.Lock()
	defer c.mu.Unlock()
	answer := c.waiting[id]
	delete(c.waiting, id)
	return answer
}

func (c *Conn) send(m Object) {
	m["jsonrpc"] = "2.0"
	body, err := json.Marshal(m)
	if err != nil {
		panic(err) // the caller passed a Go value that JSON cannot hold
	}
	c.mu.Lock()
	c.outbox = c.frame(c.outbox, body)
	c.mu.Unlock()
	select {
	case c.queued <- struct{}{}:
	default:
	}
}

func (c *Conn) write(input io.Writer) {
	for {
		select {
		case <-c.done:
			return
		case <-c.queued:
		}
		c.mu.Lock()
		data := c.outbox
		c.outbox = nil
		c.mu.Unlock()
		if _, err := input.Write(data); err != nil {
			return
		}
	}
}

func (c *Conn) read(output *bufio.Reader) {
	defer close(c.done)
	for {
		var m message
		body, err := readFrame(output)
		if err != nil || json.Unmarshal(body, &m) != nil {
			return
		}
		if m.Method == "" {
			if answer := c.claim(string(m.ID)); answer != nil {
				answer <- m
			}
		} else if result := c.listen(m.Method, m.Params); m.ID != nil {
			c.send(Object{"id": m.ID, "result": result})
		}
	}
}

func readFrame(r *bufio.Reader) ([]byte, error) {
	length := 0
	for {
		line, err := r.ReadSlice('\n')
		if err != nil {
			return nil, err
		}
		name, value, isHeader := strings.Cut(string(line), ":")
		if !isHeader {
			break
		}
		if strings.EqualFold(name, "Content-Length") {
			length, _ = strconv.Atoi(strings.TrimSpace(value))
		}
	}
	if length <= 0 || length > limit.ClangdMessage {
		return nil, ErrClosed
	}
	body := make([]byte, length)
	_, err := io.ReadFull(r, body)
	return body, err
}
