package debugger

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/handlers/debugger/dap"
	"forgemcp.example/forgemcp/handlers/debugger/expr"
	"forgemcp.example/forgemcp/runtime/bound"
	"forgemcp.example/forgemcp/runtime/lazy"
	"forgemcp.example/forgemcp/runtime/redact"
	"forgemcp.example/forgemcp/runtime/toolchain"
)

// This file reads registers, instructions and memory. It uses the debuggers' own commands, because lldb-dap 19 has
// no request for memory, and disassembles from the middle of an instruction. Only numbers go into those commands.

// runCommand runs one of the debugger's commands in a frame, or with 0 in none.
func (s *session) runCommand(frame int64, command string) (string, error) {
	args := dap.Args{"expression": command, "context": "repl"}
	if frame != 0 {
		args["frameId"] = frame
	}
	if s.dialect.id() == toolchain.GDB {
		body, err := s.request("evaluate", args)
		return body.Result, err
	}
	return lldb{}.command(s, frame, command)
}

// inFrame runs whichever of two commands is the adapter's. A frame's id may be 0.
func (s *session) inFrame(frame dap.Frame, ofLLDB, ofGDB string) (string, error) {
	if s.dialect.id() == toolchain.GDB {
		body, err := s.request("evaluate", dap.Args{"expression": ofGDB, "context": "repl", "frameId": frame.ID})
		return body.Result, err
	}
	// lldb-dap runs a command in the frame whose scopes it last listed.
	if _, err := s.request("scopes", dap.Args{"frameId": frame.ID}); err != nil {
		return "", err
	}
	return lldb{}.command(s, frame.ID, ofLLDB)
}

// describeMachine answers a call of debugger__variables that asks for registers or instructions.
func (s *session) describeMachine(
	frame dap.Frame, in api.DebuggerVariablesInput, out *api.DebuggerVariablesOutput, secrets *redact.Redactor,
) (err error) {
	if in.VariablesID != "" {
		return invalid("registers and disassemble belong to a frame").WithHint("leave variables_id out")
	}
	if in.Registers {
		out.Registers, err = s.registers(frame, secrets)
	}
	if err == nil && in.Disassemble > 0 {
		out.Instructions, err = s.disassemble(frame, in.Disassemble)
	}
	return err
}

var registerLine = lazy.Regexp(`(?m)^ *(\w+) +(?:= )?0x([0-9a-f]{1,16})\b`)

// registers returns a frame's general registers. An outer frame has only those that its callees saved, or left alone.
func (s *session) registers(frame dap.Frame, secrets *redact.Redactor) (string, error) {
	listing, err := s.inFrame(frame, "register read", "info registers")
	if err != nil {
		return "", err
	}
	return cmp.Or(formatRegisters(listing, secrets), "none is known in this frame"), nil
}

func formatRegisters(listing string, secrets *redact.Redactor) string {
	var pairs []string
	for _, m := range registerLine.Get().FindAllStringSubmatch(listing, limit.DebugRegisters) {
		value, _ := strconv.ParseUint(m[2], 16, 64)
		text := fmt.Sprintf("%#x", value)
		if slices.Contains(secrets.Covers(binary.LittleEndian.AppendUint64(nil, value)), true) {
			text = "[redacted]"
		}
		pairs = append(pairs, m[1]+"="+text)
	}
	return strings.Join(pairs, " ")
}

var instructionLine = lazy.Regexp(`(?m)^(->|=>)? *0x0*([0-9a-f]+)(?: <.*?>)?:\s+(.*)$`)

// disassemble returns instructions around a frame's next one.
func (s *session) disassemble(frame dap.Frame, count int) ([]string, error) {
	listing, err := s.inFrame(frame, "disassemble --frame", "disassemble")
	lines := instructionsAround(listing, count)
	if len(lines) == 0 && (err == nil || isRefusal(err)) { // The function is unknown, or too long.
		listing, err = s.inFrame(frame, fmt.Sprint("disassemble --pc --count ", count), fmt.Sprintf("x/%di $pc", count))
		lines = instructionsAround(listing, count)
	}
	if len(lines) == 0 {
		return nil, cmp.Or(err, errors.New("the frame's instructions cannot be read"))
	}
	for i := range lines {
		lines[i] = bound.Start(s.fs.Scrub(lines[i]), limit.DebugValue)
	}
	return lines, nil
}

// instructionsAround takes lines from a debugger's listing, of which up to half come before the marked one.
func instructionsAround(listing string, count int) (lines []string) {
	all := instructionLine.Get().FindAllStringSubmatch(listing, -1)
	at := slices.IndexFunc(all, func(m []string) bool { return m[1] != "" })
	if at < 0 {
		return nil
	}
	all = all[max(0, at-count/2):]
	for _, m := range all[:min(count, len(all))] {
		line := "0x" + m[2] + " " + strings.Join(strings.Fields(m[3]), " ")
		if m[1] != "" {
			line = "=> " + line
		}
		lines = append(lines, line)
	}
	return lines
}

// memory dumps what a pointer or a number addresses, or else a variable's own bytes.
func (s *session) memory(frame int64, v expr.Value, size int, secrets *redact.Redactor) ([]string, error) {
	text, err := v.Text, error(nil)
	switch {
	case v.Path == "":
	case strings.HasSuffix(v.Type, "&") && !s.dialect.readsReferences() && !strings.HasPrefix(text, "0x"):
		var body dap.Body
		body, err = s.request("evaluate", dap.Args{"expression": v.Path, "context": "hover", "frameId": frame})
		text = body.Result
	case !strings.HasPrefix(text, "0x"):
		v, err = reader{s: s, frame: frame}.Address(v)
		text = v.Text
	}
	if err != nil {
		return nil, err
	}
	number, _, _ := strings.Cut(text, " ")
	address, err := strconv.ParseUint(number, 0, 64)
	if err != nil {
		return nil, errors.New("memory needs a pointer, an address, or a variable that is in memory")
	}
	data, err := s.readMemory(address, size)
	if len(data) == 0 {
		if err == nil || isRefusal(err) {
			err = fmt.Errorf("the memory at %#x cannot be read", address)
		}
		return nil, err
	}
	lines := hexDump(address, data, hiddenBytes(data, secrets, s.fs.Scrub))
	if len(data) < size {
		lines = append(lines, fmt.Sprintf("%#x cannot be read", address+uint64(len(data))))
	}
	return lines, nil
}

var dumpLine = lazy.Regexp(`(?m)^0x[0-9a-f]+:((?: 0x[0-9a-f]{2})+)`)

// readMemory returns fewer bytes than were asked for if the rest cannot be read.
func (s *session) readMemory(address uint64, size int) (data []byte, err error) {
	if s.dialect.id() == toolchain.GDB {
		body, err := s.request("readMemory", dap.Args{"memoryReference": fmt.Sprintf("%#x", address), "count": size})
		const page = 4096
		if inPage := int(page - address%page); isRefusal(err) && inPage < size {
			return s.readMemory(address, inPage)
		}
		return body.Data, err
	}
	// With the cache, LLDB would also read the device registers around these.
	if _, err := s.runCommand(0, "settings set target.process.disable-memory-cache true"); err != nil {
		return nil, err
	}
	listing, err := s.runCommand(0, fmt.Sprintf("memory read --force --size 1 --format x --count %d %#x", size, address))
	_, _ = s.runCommand(0, "settings clear target.process.disable-memory-cache") // Only speed depends on it.
	for _, m := range dumpLine.Get().FindAllStringSubmatch(listing, -1) {
		for word := range strings.FieldsSeq(m[1]) {
			b, _ := strconv.ParseUint(word, 0, 8)
			data = append(data, byte(b))
		}
	}
	return data, err
}

var printableRun = lazy.Regexp(`[ -~]+`)

// hiddenBytes marks the bytes that a result would not show as text: secrets, and the host's folders.
func hiddenBytes(data []byte, secrets *redact.Redactor, scrub func(string) string) []bool {
	hidden := secrets.Covers(data)
	for _, span := range printableRun.Get().FindAllIndex(data, -1) {
		text := string(data[span[0]:span[1]])
		shown, start, end := scrub(secrets.Text(text)), 0, 0
		for start < min(len(text), len(shown)) && text[start] == shown[start] {
			start++
		}
		for end < min(len(text), len(shown))-start && text[len(text)-1-end] == shown[len(shown)-1-end] {
			end++
		}
		for i := span[0] + start; i < span[1]-end; i++ {
			hidden[i] = true
		}
	}
	return hidden
}

func hexDump(address uint64, data []byte, hidden []bool) (lines []string) {
	const width = 16
	for start := 0; start < len(data); start += width {
		digits, text := fmt.Appendf(nil, "%#x", address+uint64(start)), []byte("  ")
		for i := start; i < min(start+width, len(data)); i++ {
			switch b := data[i]; {
			case hidden[i]:
				digits, text = append(digits, " **"...), append(text, '*')
			case b < ' ' || b > '~':
				digits, text = fmt.Appendf(digits, " %02x", b), append(text, '.')
			default:
				digits, text = fmt.Appendf(digits, " %02x", b), append(text, b)
			}
		}
		lines = append(lines, string(digits)+string(text))
	}
	return lines
}
