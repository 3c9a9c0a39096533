package redact

import (
	"bytes"
	"net/url"
	"strings"

	"forgemcp.example/forgemcp/runtime/lazy"
)

const (
	passwordMark = "[redacted:password]"
	// longestUserinfo bounds what is held back while a password may be passing.
	longestUserinfo = 2048
)

var (
	// A password may have a slash that was not escaped, if it does not start like a port and a path.
	urlPassword = lazy.Regexp(`://[^:/\s]*:([^/\s]+|\d*[^\d/\s@][^\s@:]*)@`)
	placeholder = lazy.Regexp(`^(?:\$[{(].*|\$[A-Z_]+|%s|\{\w*\}|\*+|\[redacted:[^\]]*\])$`)
)

// addURLPassword makes the password of a URL a secret wherever it appears.
func (r *Redactor) addURLPassword(name, value string) {
	if !strings.Contains(value, "://") {
		return
	}
	for _, m := range urlPassword.Get().FindAllStringSubmatch(value, -1) {
		if placeholder.Get().MatchString(m[1]) {
			continue
		}
		r.Add(name, m[1])
		if decoded, err := url.PathUnescape(m[1]); err == nil {
			r.Add(name, decoded)
		}
	}
}

// mayHoldPassword is a quick test that is true of any text with a password in a URL.
func mayHoldPassword(data []byte) bool {
	return bytes.IndexByte(data, '@') >= 0 && bytes.Contains(data, []byte("://"))
}

// urlFilter replaces the password in scheme://user:password@host, known or not, in a stream.
type urlFilter struct {
	state urlState
	// held is what follows the user's colon: a password and a host, or only a port.
	held []byte
	// passed counts the digits at its start that were passed on as a port.
	passed int
}

type urlState uint8

const (
	outsideURL urlState = iota
	afterColon
	afterSlash
	inUser
	inPassword
)

func endsAuthority(b byte) bool { return b <= ' ' || strings.IndexByte("/\"'<>`", b) >= 0 }

func isPort(text []byte) bool {
	return len(text) > 0 && len(text) <= 5 && len(bytes.Trim(text, "0123456789")) == 0
}

// pass appends data to out. If more may follow, it holds back what may be a password.
func (f *urlFilter) pass(out, data []byte, more bool) []byte {
	for len(data) > 0 {
		if f.state == outsideURL {
			colon := bytes.IndexByte(data, ':')
			if colon < 0 {
				return append(out, data...)
			}
			out, data, f.state = append(out, data[:colon+1]...), data[colon+1:], afterColon
			continue
		}
		switch b := data[0]; {
		case f.state == inPassword:
			if endsAuthority(b) || len(f.held) == longestUserinfo || strings.IndexByte("?#,;)", b) >= 0 && isPort(f.held) {
				out = f.release(out)
				continue
			}
			f.held, data = append(f.held, b), data[1:]
			continue
		case f.state == inUser && b == ':':
			f.state = inPassword
		case f.state == inUser && !endsAuthority(b) && b != '?':
		case f.state != inUser && b == '/':
			f.state++
		default:
			f.state = outsideURL
			continue
		}
		out, data = append(out, data[0]), data[1:]
	}
	if !more {
		return f.release(out)
	}
	// A server that says where it listens may then be silent.
	if isPort(f.held) {
		out, f.passed = append(out, f.held[f.passed:]...), len(f.held)
	}
	return out
}

func (f *urlFilter) release(out []byte) []byte {
	rest := f.held[f.passed:]
	if at := bytes.LastIndexByte(f.held, '@'); at > 0 && !placeholder.Get().Match(f.held[:at]) {
		out, rest = append(out, passwordMark...), f.held[at:]
	}
	f.state, f.held, f.passed = outsideURL, f.held[:0], 0
	return append(out, rest...)
}
