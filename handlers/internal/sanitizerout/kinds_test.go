package sanitizerout_test

import (
	"fmt"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
)

func TestEveryKindNamesItsSubjectAndPlace(t *testing.T) {
	fs := workspace(t)
	for _, want := range []struct{ name, subject, outline string }{
		{"heap-overrun", "4-byte region", "heap-buffer-overflow@28, access@28, allocated@28"},
		{"after-return", "'local' (line 19)", "stack-use-after-return@29, access@29, owning frame@19"},
		{"after-scope", "'inner' (line 30)", "stack-use-after-scope@30, access@30, owning frame@25"},
		{"bad-free", "not malloc()-ed; 'text'", "bad-free@31, access@31, owning frame@25"},
		{"bad-free-global", "'twice'", "bad-free@32, access@32, defined@18"},
		{"mismatch", "operator new [] vs free", "alloc-dealloc-mismatch@33, access@33, allocated@33"},
		{"delete-type", "deallocated type: 4 bytes", "new-delete-type-mismatch@34, access@34, allocated@34"},
		{"overlap", "overlap; 'text'", "memcpy-param-overlap@35, access@35, owning frame@25"},
		{"negative-size", "(size=-1); 'text'", "negative-size-param@36, access@36, owning frame@25"},
		{"container", "9 bytes inside of 32-byte", "container-overflow@37, access@37, allocated@37"},
		{"too-big", "0xffffffffffffe000 exceeds", "allocation-size-too-big@38, access@38"},
		{"calloc", "(-2 * 4096)", "calloc-overflow@39, access@39"},
		{"alloca", "READ of size 1", "dynamic-stack-buffer-overflow@40, access@40"},
		{"init-order", "'late'", "initialization-order-fiasco@17, access@17, defined@2"},
		{"odr", "size=16 'twice'; [2] size=32 'twice'", "odr-violation@18, defined@18, defined@1"},
		{"heap-race", "heap block of size 4", "data-race@42, access@42, previous access@21, allocated@42, thread T1 created@42"},
		{"thread-leak", "thread leak", "thread-leak@43, thread T1 created@43"},
		{"bad-unlock", "'guard'", "unlock-of-an-unlocked-mutex@44, access@44, mutex created@44"},
		{"destroy-locked", "'guard'", "destroy-of-a-locked-mutex@45, access@45, locked@45, mutex created@45"},
		{"signal-unsafe", "signal-unsafe call", "signal-unsafe-call-inside-of-a-signal@22, access@22"},
		{"clang-unset-local", "'unset'", "use-of-uninitialized-value@47, access@47, allocated@47"},
		{"clang-unset-bytes", "'raw'", "use-of-uninitialized-value@48, access@48, allocated@48"},
	} {
		names := []string{"gcc-" + want.name, "clang-" + want.name}
		if strings.HasPrefix(want.name, "clang-") {
			names = []string{want.name}
		}
		for _, name := range names {
			t.Run(name, func(t *testing.T) {
				got := findings(fs, captured(t, "kinds/"+name+".txt"))
				assert.Equal(t, outline(got), want.outline)
				assert.Assert(t, strings.Contains(got[0].Message, want.subject), got[0].Message)
				assert.Assert(t, !strings.Contains(got[0].Message, "0x7f"), got[0].Message)
			})
		}
	}
}

func TestEveryCheckHasItsOwnCategory(t *testing.T) {
	got := findings(workspace(t), captured(t, "kinds/clang-checks.txt"))
	assert.Equal(t, outline(got), "out-of-bounds-index@50; misaligned-pointer-use@51; invalid-value-load@52; "+
		"float-cast-overflow@53; invalid-builtin-use@54; invalid-null-argument@55; pointer-overflow@56; "+
		"invalid-shift-base@57; non-positive-vla-index@58; alignment-assumption@59; dynamic-type-mismatch@60; "+
		"function-type-mismatch@61; missing-return@23")
	for _, compiler := range []string{"gcc", "clang"} {
		all := fmt.Sprint(findings(workspace(t), captured(t, "kinds/"+compiler+"-checks.txt")))
		assert.Assert(t, strings.Contains(all, "of type 'Circle'; object is of type 'Shape'"), all)
	}
}

// Beside ASan, GCC's UBSan writes its summaries to one place and its reports to another.
func TestSummaryCountsOnlyWithoutItsReport(t *testing.T) {
	got := findings(workspace(t), `src/kinds.cpp:5:3: runtime error: division by zero
SUMMARY: UndefinedBehaviorSanitizer: signed-integer-overflow my src/a b.c:2:1 in 
SUMMARY: UndefinedBehaviorSanitizer: integer-divide-by-zero src/kinds.cpp:5:3 in 
`)
	assert.Equal(t, outline(got), "divide-by-zero@5; signed-integer-overflow@2 (cut)")
	assert.Equal(t, got[0].Count, 0)
	assert.Equal(t, got[1].Path, "my src/a b.c")
}

func TestDeepStackKeepsBothEnds(t *testing.T) {
	text := "==1==ERROR: AddressSanitizer: SEGV on unknown address\n"
	for i := range 40 {
		text += fmt.Sprintf(" #%d 0x1 in f%d(int (*)(int)) const src/kinds.cpp:%d\n", i, i, i+1)
	}
	text += " #40 0x1 in UnityDefaultTestRun src/kinds.cpp:50\n #41 0x1 in main src/kinds.cpp:51\n"
	frames := findings(workspace(t), text)[0].Stacks[0].Frames
	assert.Equal(t, len(frames), 6)
	assert.Equal(t, fmt.Sprintln(frames[0].Function, frames[3].Folded, frames[5].Function), "f0 35 f39\n")
}
