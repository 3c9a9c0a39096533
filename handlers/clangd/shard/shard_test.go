package shard

import (
	"encoding/binary"
	"os"
	"slices"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"pgregory.net/rapid"

	"forgemcp.example/forgemcp/handlers/clangd/lsp"
)

// encode writes a shard of one file, with a function that is used at some positions.
func encode(path string, uses []lsp.Position) []byte {
	const empty, uri, name = 0, 1, 2 // in the table of strings
	id := []byte("12345678")
	place := func(data []byte, p lsp.Position) []byte {
		data = append(data, uri)
		for _, n := range []int{p.Line, p.Character, p.Line, p.Character + 4} {
			data = binary.AppendUvarint(data, uint64(n))
		}
		return data
	}
	symbol := append(append([]byte{}, id...), byte(Function), 0, name, empty, empty)
	symbol = append(place(place(symbol, lsp.Position{}), lsp.Position{}), 0, 0, empty, empty, empty, empty, empty, 0)
	refs := binary.AppendUvarint(append([]byte{}, id...), uint64(len(uses)))
	for _, p := range uses {
		refs = append(place(append(refs, byte(Uses)), p), id...)
	}
	data := []byte("RIFF\x00\x00\x00\x00CdIx")
	for _, chunk := range [][2]string{
		{"meta", "\x13\x00\x00\x00"},
		{"stri", "\x00\x00\x00\x00" + strings.Join([]string{"", string(lsp.FileURI(path)), "tick", ""}, "\x00")},
		{"srcs", "\x02\x01" + string(id) + "\x00"},
		{"symb", string(symbol)},
		{"refs", string(refs)},
	} {
		data = binary.LittleEndian.AppendUint32(append(data, chunk[0]...), uint32(len(chunk[1])))
		data = append(append(data, chunk[1]...), make([]byte, len(chunk[1])%2)...)
	}
	return data
}

func everyFile(string) bool { return true }

func TestEveryUseIsRead(t *testing.T) {
	position := rapid.Custom(func(t *rapid.T) lsp.Position {
		return lsp.Position{Line: rapid.IntRange(0, 1<<20).Draw(t, "line"), Character: rapid.IntRange(0, 4095).Draw(t, "column")}
	})
	rapid.Check(t, func(t *rapid.T) {
		uses := rapid.SliceOfN(position, 1, 200).Draw(t, "uses")
		data := encode("/src/a b.c", uses)
		s, err := Read(data, everyFile)
		assert.NilError(t, err)
		assert.Assert(t, s.HadErrors && strings.HasSuffix(s.Path, "a b.c") && s.Symbols[0].Name == "tick")
		assert.Equal(t, len(s.Refs), len(uses))
		for i, ref := range s.Refs {
			assert.Equal(t, ref, Ref{s.Symbols[0].ID, Uses, uses[i], s.Symbols[0].ID})
		}

		// A shard that is cut inside its references must not pass for one with fewer.
		_, err = Read(data[:len(data)-rapid.IntRange(2, 14).Draw(t, "cut")], everyFile)
		assert.ErrorIs(t, err, errCorrupt)
	})
}

func TestCapturedShards(t *testing.T) {
	for _, version := range []string{"14", "16", "22"} {
		data, err := os.ReadFile("../../../testdata/shards/clangd-" + version + ".idx")
		assert.NilError(t, err)
		s, err := Read(data, everyFile)
		assert.NilError(t, err)
		function := s.Symbols[slices.IndexFunc(s.Symbols, func(s Symbol) bool { return s.Name == "paint" })]
		names, kinds, uses := map[ID]string{}, map[string]Kind{}, map[string]lsp.Position{}
		for _, symbol := range s.Symbols {
			names[symbol.ID] = symbol.Scope + symbol.Name
			kinds[names[symbol.ID]] = symbol.Kind.Renumber(function.Kind)
		}
		assert.DeepEqual(t, kinds, map[string]Kind{
			"Base": Struct, "Base::area": Method, "Base::side": Field, "Box": Struct, "Box::Box": Constructor,
			"Box::area": Method, "Color": Enum, "red": Enumerator, "paint": Function,
		})
		for _, ref := range s.Refs {
			if ref.Container == function.ID && ref.Role == Uses && names[ref.Symbol] != "Box" {
				uses[names[ref.Symbol]] = ref.At
			}
		}
		assert.DeepEqual(t, uses, map[string]lsp.Position{
			"Box::area": {Line: 4, Character: 33}, "Base::side": {Line: 4, Character: 46}, "red": {Line: 4, Character: 53},
		})
		bases := map[string]string{}
		for _, r := range s.Relations {
			bases[names[r.Derived]] = names[r.Base]
		}
		assert.DeepEqual(t, bases, map[string]string{"Box": "Base", "Box::area": "Base::area"})
	}
}

func TestKindsOfALaterClangd(t *testing.T) {
	assert.Equal(t, (Method + 1).Renumber(Function+1), Method)
	assert.Equal(t, Macro.Renumber(Function+1), Macro)
	assert.Equal(t, Enum.Renumber(Function), Enum)
}

func FuzzRead(f *testing.F) {
	f.Add(encode("/a.c", []lsp.Position{{Line: 3, Character: 200}}))
	f.Fuzz(func(t *testing.T, data []byte) {
		if s, err := Read(data, everyFile); err == nil {
			assert.Assert(t, s.Path != "" && len(s.Refs) < len(data))
		}
	})
}
