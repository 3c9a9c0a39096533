package serve

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"forgemcp.example/forgemcp/gen/limit"
)

// Stdio serves one client until its input ends and the pending replies are
// out, or until the server's context ends.
func (s *Server) Stdio(in io.Reader, out io.Writer) error {
	conn := &lineConn{in: bufio.NewReaderSize(in, 64<<10), out: out, pending: map[jsonrpc.ID]bool{}, closed: make(chan struct{})}
	s.onStdio = true
	_, err := s.sdk.Connect(s.life, conn, nil)
	if err != nil {
		return err
	}
	select {
	case <-conn.closed:
	case <-s.life.Done():
	}
	return nil
}

// lineConn is JSON-RPC in lines. The SDK's own ends the session at the first
// line that it cannot read; this one answers with an error and goes on.
type lineConn struct {
	in *bufio.Reader

	writing sync.Mutex
	out     io.Writer

	mu      sync.Mutex
	pending map[jsonrpc.ID]bool // requests not yet answered
	unsent  int                 // answers that wait for the client to read
	replies sync.WaitGroup      // counts both

	closeOnce sync.Once
	closed    chan struct{}
}

func (c *lineConn) Connect(context.Context) (mcp.Connection, error) { return c, nil }

func (c *lineConn) SessionID() string { return "" }

func (c *lineConn) Close() error {
	c.closeOnce.Do(func() { close(c.closed) })
	return nil
}

func (c *lineConn) Read(context.Context) (jsonrpc.Message, error) {
	for {
		line, whole, err := c.readLine()
		line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\uFEFF")))
		if len(line) > 0 {
			message, refusal := c.accept(line, whole)
			if refusal == nil {
				return message, nil
			}
			c.refuse(line, refusal)
		}
		if err != nil {
			c.drain()
			c.Close()
			return nil, err
		}
	}
}

// readLine returns the next line, or only the start of one that is too long.
func (c *lineConn) readLine() (line []byte, whole bool, err error) {
	for whole = true; ; {
		var chunk []byte
		chunk, err = c.in.ReadSlice('\n')
		if whole = whole && len(line)+len(bytes.TrimRight(chunk, "\r\n")) <= limit.RequestLine; whole {
			line = append(line, chunk...)
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return line, whole, err
		}
	}
}

func (c *lineConn) accept(line []byte, whole bool) (jsonrpc.Message, *jsonrpc.Error) {
	invalid := func(format string, args ...any) *jsonrpc.Error {
		return &jsonrpc.Error{Code: jsonrpc.CodeInvalidRequest, Message: fmt.Sprintf(format, args...)}
	}
	switch {
	case !whole:
		return nil, invalid("input_too_large: a message may have at most %d bytes", limit.RequestLine)
	case !jsontext.Value(line).IsValid(jsontext.AllowDuplicateNames(true)):
		// Bad UTF-8 too: a lenient decoder would put U+FFFD into the user's file.
		return nil, &jsonrpc.Error{Code: jsonrpc.CodeParseError, Message: "the line is not valid JSON in UTF-8"}
	case line[0] == '[':
		return nil, invalid("JSON-RPC batches are not supported; send one message on each line")
	}
	message, err := jsonrpc.DecodeMessage(line)
	if err != nil {
		return nil, invalid("the line is not a JSON-RPC 2.0 message")
	}
	// A subscription is never answered, so it must not hold up the end.
	if request, ok := message.(*jsonrpc.Request); ok && request.IsCall() && request.Method != "subscriptions/listen" {
		c.mu.Lock()
		defer c.mu.Unlock()
		if c.pending[request.ID] {
			return nil, invalid("a request with this id is still being answered")
		}
		// The refusal waits for the client too, so one that only writes is held up.
		if waiting := len(c.pending) + c.unsent; waiting >= limit.PendingRequests {
			return nil, invalid("busy: %d requests are waiting for an answer", waiting)
		}
		c.pending[request.ID] = true
		c.replies.Add(1)
	}
	return message, nil
}

// refuse answers a line that the SDK will not see.
func (c *lineConn) refuse(line []byte, refusal *jsonrpc.Error) {
	id := idOf(line)
	var raw any
	json.Unmarshal(id, &raw)
	parsed, _ := jsonrpc.MakeID(raw)
	c.mu.Lock()
	if c.pending[parsed] {
		id = nil // or the client would take this for the earlier request's answer
	}
	c.mu.Unlock()
	if id == nil {
		id = jsontext.Value("null")
	}
	reason, _ := json.Marshal(refusal.Message)
	c.writeLine(fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%s,"error":{"code":%d,"message":%s}}`, id, refusal.Code, reason))
}

// idOf returns a message's id if it comes before whatever is wrong with the line.
func idOf(line []byte) jsontext.Value {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(line), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	if open, _ := decoder.ReadToken(); open.Kind() != '{' {
		return nil
	}
	for {
		name, _ := decoder.ReadToken()
		isID := name.Kind() == '"' && name.String() == "id"
		value, err := decoder.ReadValue()
		if err != nil {
			return nil
		}
		if isID && (value.Kind() == '"' || value.Kind() == '0') && value.IsValid() {
			return value
		}
	}
}

// drain gives pending calls a while to be answered.
func (c *lineConn) drain() {
	answered := make(chan struct{})
	go func() {
		c.replies.Wait()
		close(answered)
	}()
	select {
	case <-answered:
	case <-c.closed:
	case <-time.After(limit.DrainTime):
	}
}

func (c *lineConn) Write(_ context.Context, message jsonrpc.Message) error {
	if response, ok := message.(*jsonrpc.Response); ok {
		c.mu.Lock()
		if c.pending[response.ID] {
			delete(c.pending, response.ID)
			c.unsent++
			defer c.sent()
		}
		c.mu.Unlock()
	}
	line, err := encodeLine(message)
	if err != nil {
		return err
	}
	return c.writeLine(line)
}

func (c *lineConn) sent() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.unsent--
	c.replies.Done()
}

// encodeLine wraps a result as it is, which the SDK would scan and copy again.
func encodeLine(message jsonrpc.Message) ([]byte, error) {
	response, ok := message.(*jsonrpc.Response)
	if !ok || response.Error != nil || len(response.Result) == 0 {
		line, err := jsonrpc.EncodeMessage(message)
		return appendPlain(nil, line), err
	}
	id, err := json.Marshal(response.ID.Raw())
	const envelope = `{"jsonrpc":"2.0","id":%s,"result":`
	line := fmt.Appendf(make([]byte, 0, len(envelope)+len(id)+len(response.Result)), envelope, id)
	return append(appendPlain(line, response.Result), '}'), err
}

// appendPlain undoes the \u003c that the SDK's results are encoded with.
func appendPlain(line, value []byte) []byte {
	if bytes.Contains(value, []byte(`\u00`)) {
		if plain, err := jsontext.AppendFormat(line, value); err == nil {
			return plain
		}
	}
	return append(line, value...)
}

func (c *lineConn) writeLine(line []byte) error {
	c.writing.Lock()
	defer c.writing.Unlock()
	_, err := c.out.Write(append(line, '\n'))
	if err != nil {
		c.Close()
	}
	return err
}
