// Package scripted is a stand-in for a language model's HTTP service. It makes
// the tool calls that it is given, in order, and records what it was sent. It
// speaks OpenAI's Responses and Chat Completions, Anthropic's Messages and Google's Gemini API.
package scripted

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
)

// A Call is one turn of the model.
type Call struct {
	// Name is the tool as the host names it. Only the Responses API has a Namespace.
	Namespace, Name string
	Arguments       map[string]any
	// Input replaces Arguments for a tool of the Responses API that takes free text.
	Input string
}

// A Request is one that offered the model tools. Those for a title or a summary offer none.
type Request struct {
	Body string
	// Tools has the JSON of each tool's definition, by name. One in a namespace is "namespace.name".
	Tools map[string]string
	// Results are the texts of the conversation's tool results so far.
	Results []string
}

// ToolBytes returns the number and the size of the definitions whose names hold part.
func (r Request) ToolBytes(part string) (count, size int) {
	for name, definition := range r.Tools {
		if strings.Contains(name, part) {
			count, size = count+1, size+len(definition)
		}
	}
	return count, size
}

// Model is an http.Handler. Once it has made its calls, it says "done".
type Model struct {
	mu       sync.Mutex
	calls    []Call
	requests []Request
}

// New returns a model that makes one of the calls in each turn.
func New(calls ...Call) *Model { return &Model{calls: calls} }

// Requests returns the requests so far.
func (m *Model) Requests() []Request {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.requests)
}

func (m *Model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	i := slices.IndexFunc(protocols, func(p protocol) bool { return strings.HasSuffix(r.URL.Path, p.path) })
	if i < 0 {
		http.NotFound(w, r)
		return
	}
	body, err := io.ReadAll(r.Body)
	request := Request{Body: string(body), Tools: map[string]string{}}
	if err == nil {
		err = protocols[i].read(body, &request)
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	for _, event := range protocols[i].answer(m.next(request)) {
		if members, _ := event.(object); members["type"] != nil {
			fmt.Fprintf(w, "event: %s\n", members["type"])
		}
		fmt.Fprintf(w, "data: %s\n\n", text(event))
	}
}

// next returns the call that answers a request, or nil, and an id for it.
func (m *Model) next(request Request) (call *Call, id string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	turn := len(m.requests)
	if len(request.Tools) > 0 {
		m.requests = append(m.requests, request)
		if turn < len(m.calls) {
			call = &m.calls[turn]
		}
	}
	return call, fmt.Sprint("turn", turn)
}

// text returns a string as it is, and any other value as JSON.
func text(value any) string {
	if s, isString := value.(string); isString {
		return s
	}
	var encoded strings.Builder
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	encoder.Encode(value) // It was decoded from JSON, or is a literal.
	return strings.TrimSpace(encoded.String())
}
