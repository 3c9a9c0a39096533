package catalog

import (
	"hash/fnv"
	"strconv"
	"strings"

	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/handlers/internal/cxxlex"
	"forgemcp.example/forgemcp/runtime/hostfs"
	"forgemcp.example/forgemcp/runtime/textpos"
)

// Text is a file as it was read once, with its tokens.
type Text struct {
	*cxxlex.Source
	Path string
	Doc  *textpos.Document
	// Code is a hash of the tokens. Comments and layout do not change it.
	Code uint64
}

// ReadText reads and lexes a file.
func ReadText(path string) (*Text, error) {
	raw, err := hostfs.Read(path, limit.FileSize)
	if err != nil {
		return nil, err
	}
	doc, err := textpos.Decode(raw)
	if err != nil {
		doc = textpos.FromString(string(raw)) // a compiler takes a NUL in a comment
	}
	source := cxxlex.Lex(doc.Text)
	return &Text{Source: source, Path: path, Doc: doc, Code: hashTokens(source)}, nil
}

// hashTokens also hashes the layout where it has a meaning: where a directive
// ends, whether two marks touch, and whether a macro's name touches a parenthesis, and the value of __LINE__.
func hashTokens(s *cxxlex.Source) uint64 {
	hash, end := fnv.New64a(), 0
	var piece []byte
	for i, t := range s.Tokens {
		layout := byte(min(t.Index+1, 2))
		if t.Offset == end && (t.Index == 3 && t.Text == "(" || isOperator(t.Text) && isOperator(s.Word(i-1))) {
			layout += 3
		}
		piece = append(append(piece[:0], layout), t.Text...)
		if t.Text == "__LINE__" && t.Index < 0 {
			piece = strconv.AppendInt(piece, int64(strings.Count(s.Text[:t.Offset], "\n")), 10)
		}
		hash.Write(piece)
		end = t.Offset + len(t.Text)
	}
	return hash.Sum64()
}

func isOperator(token string) bool {
	return token != "" && strings.ContainsRune("+-*/%<>=!&|^.:", rune(token[0]))
}

// Line returns the line of a token, from 1.
func (t *Text) Line(token int) int { return t.Doc.LineOf(t.Tokens[token].Offset) }

// OffsetOf returns the offset of a compiler's line and column, which count the file's bytes from 1.
func (t *Text) OffsetOf(line, byteColumn int) int {
	if line == 1 && t.Doc.HasBOM() {
		byteColumn -= len(textpos.BOM)
	}
	if start := t.Doc.LineStart(line); len(t.Doc.Raw) == len(t.Text) {
		return start + byteColumn - 1
	}
	offset, _ := t.Doc.Offset(line, t.Doc.FromByteColumn(line, byteColumn), textpos.CodePoints)
	return offset
}

// Spellings returns the tokens that are a word.
func (t *Text) Spellings(word string) (tokens []int) {
	for i := range t.Tokens {
		if t.Tokens[i].Text == word {
			tokens = append(tokens, i)
		}
	}
	return tokens
}
