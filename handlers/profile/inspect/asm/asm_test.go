package asm

import (
	"fmt"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"pgregory.net/rapid"
)

const jumpTable = `	.file 1 "/src" "a.c"
_Z4picki:
.LFB0:
	.loc 1 2 3
	.cfi_startproc
	# A comment.
	jmp	*.L4(,%rdi,8)
	.section	.rodata
.L4:
	.quad	.L5
	.quad	.L6
	.text
.LVL1:
.L5:
	.loc 1 3 3
	movl	$.LC0, %edi
	jmp	_Z3sayPKc@PLT
	.section	.text.unlikely
_Z4picki.cold:
.L6:
	ud2
	.size	_Z4picki, .-_Z4picki
.LC0:
	.string	"hi"
table:
	.long	1
`

func lineNumbers() View {
	return View{Comment: func(at Place) string { return fmt.Sprint(at.Path, ":", at.Line) }}
}

func TestKeepsWhatInstructionsUse(t *testing.T) {
	f := Parse(jumpTable)
	assert.Equal(t, len(f.Functions), 1)
	assert.Equal(t, f.Render(f.Functions[0], lineNumbers()), `; /src/a.c:2
 jmp *.L4(,%rdi,8)
.L5:
; /src/a.c:3
 movl $.LC0, %edi
 jmp say(char const*)@PLT
; the cold part
.L6:
 ud2
.L4: .quad .L5, .L6
.LC0: .string "hi"
`)
}

func TestNoInstructionIsLost(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		lines := rapid.SliceOf(rapid.SampledFrom([]string{
			"nop", "nop", ".L1:", ".long 1", ".loc 1 2", ".p2align 4", "@ note", "", ".section .rodata", "1:",
		})).Draw(t, "lines")
		text := "f:\nnop\n" + strings.Join(lines, "\n")
		f := Parse(text)
		assert.Equal(t, strings.Count(f.Render(f.Functions[0], lineNumbers()), "nop"), strings.Count(text, "nop"))
	})
}

func FuzzParse(f *testing.F) {
	f.Add(jumpTable)
	f.Fuzz(func(t *testing.T, text string) {
		file := Parse(text)
		for _, function := range file.Functions {
			assert.Assert(t, strings.Count(file.Render(function, lineNumbers()), "\n") >= function.Instructions)
		}
	})
}
