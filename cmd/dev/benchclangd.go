package main

import (
	"errors"
	"fmt"
	"io"
	"net/textproto"
	"net/url"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"forgemcp.example/forgemcp/runtime/toolchain"
)

const benchSource = "#include \"tick.h\"\nint main() { return tick() + tick(); }\n"

func (c checkout) clangdBenchmarks(server string) ([]benchmark, error) {
	small, err1 := c.warmQuery(server, 3)
	large, err2 := c.warmQuery(server, 20000)
	return []benchmark{small, large}, errors.Join(err1, err2)
}

// warmQuery compares the references of a position, asked of the server and of a
// bare clangd, in a project padded to a number of files.
func (c checkout) warmQuery(server string, files int) (benchmark, error) {
	root := filepath.Join(c.scratch, fmt.Sprint("clangd-", files))
	tree := map[string][]byte{
		"tick.h": []byte("int tick();\n"), "main.cpp": []byte(benchSource),
		"compile_commands.json": fmt.Appendf(nil, `[{"directory":%q,"file":"main.cpp","command":"c++ -c main.cpp"}]`, root),
	}
	for i := len(tree); i < files; i++ {
		tree[fmt.Sprintf("lib%d/part%d.h", i/20, i)] = fmt.Appendf(nil, "int part%d();\n", i)
	}
	clangd, err := c.find(toolchain.Clangd)
	return benchmark{
		name: fmt.Sprintf("Warm `clangd__references`, %s files", grouped(files)), unit: "ms", rounds: 1, maxRatio: 1.2, maxExtra: 1,
		ours: func() (float64, error) { return measured(c.server(server, root), referencesThroughServer) },
		baseline: func() (float64, error) {
			bare := c.command(clangd.Path, "--log=error")
			bare.Stderr = nil // it complains when its input closes
			return measured(bare, func(to *connection) (float64, error) { return referencesFromClangd(to, root) })
		},
		baselineName: "clangd itself",
	}, errors.Join(err, writeTree(root, tree))
}

func referencesThroughServer(c *connection) (float64, error) {
	if err := c.open(); err != nil {
		return 0, err
	}
	return warmTime(func() error {
		return c.request("tools/call", `{"name":"clangd__references","arguments":{"path":"main.cpp","line":2,"column":21}}`)
	})
}

func referencesFromClangd(c *connection, root string) (float64, error) {
	uri := fileURI(filepath.Join(root, "main.cpp"))
	if err := c.requestLSP("initialize", `{"capabilities":{}}`); err != nil {
		return 0, err
	}
	c.sendLSP(`"method":"textDocument/didOpen","params":{"textDocument":{"uri":%q,"languageId":"cpp","version":1,"text":%q}}`, uri, benchSource)
	params := fmt.Sprintf(`{"textDocument":{"uri":%q},"position":{"line":1,"character":20},"context":{"includeDeclaration":false}}`, uri)
	return warmTime(func() error { return c.requestLSP("textDocument/references", params) })
}

func fileURI(path string) string {
	return (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}).String()
}

// warmTime is the median time of a query, once start-up's work has ended.
func warmTime(query func() error) (milliseconds float64, err error) {
	if err := query(); err != nil {
		return 0, err
	}
	time.Sleep(3 * time.Second)
	times := make([]float64, 101)
	for i := range times {
		began := time.Now()
		if err := query(); err != nil {
			return 0, err
		}
		times[i] = time.Since(began).Seconds() * 1000
	}
	slices.Sort(times)
	return times[len(times)/2], nil
}

func (c *connection) sendLSP(members string, args ...any) {
	body := `{"jsonrpc":"2.0",` + fmt.Sprintf(members, args...) + "}"
	fmt.Fprintf(c.input, "Content-Length: %d\r\n\r\n%s", len(body), body)
}

// requestLSP is request in the framing of a language server.
func (c *connection) requestLSP(method, params string) error {
	c.lastID++
	c.sendLSP(`"id":%d,"method":%q,"params":%s`, c.lastID, method, params)
	for {
		body, err := c.receiveLSP()
		if err != nil {
			return fmt.Errorf("no reply to %s: %w", method, err)
		}
		if answered, err := c.answeredBy(method, body); answered {
			return err
		}
	}
}

func (c *connection) receiveLSP() ([]byte, error) {
	header, err := textproto.NewReader(c.replies).ReadMIMEHeader()
	if err != nil {
		return nil, err
	}
	length, _ := strconv.Atoi(header.Get("Content-Length"))
	body := make([]byte, length)
	_, err = io.ReadFull(c.replies, body)
	return body, err
}
