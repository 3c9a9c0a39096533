package redact

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"pgregory.net/rapid"
)

func TestPasswordsInURLs(t *testing.T) {
	for text, want := range map[string]string{
		"postgres://u:made-up@h/db":      "postgres://u:[redacted:password]@h/db",
		"(redis://:p@s#s@h:6379)":        "(redis://:[redacted:password]@h:6379)",
		"a://u:x@h b://v:y@h":            "a://u:[redacted:password]@h b://v:[redacted:password]@h",
		"http://h:8080/a@b":              "",
		"http://h:80?to=a@b":             "",
		"ssh://git@h:22/a git@h:a/b.git": "",
		"https://u:${PASS}@h std::a@b":   "",
	} {
		if want == "" {
			want = text
		}
		r := New(nil)
		assert.Check(t, r.Text(text) == want && r.Text(want) == want, "%s gives %s", text, r.Text(text))
		assert.Equal(t, string(r.JSON([]byte(`["`+text+`"]`), nil)), `["`+want+`"]`)
		for size := 1; size <= len(text); size++ {
			assert.Equal(t, streamed(r, text, size), want)
		}
	}
}

func TestAPromptIsNotHeldBack(t *testing.T) {
	var out strings.Builder
	w := New(nil).Concealing(func(string) bool { return true }).Writer(&out)
	for _, prompt := range []string{"Password:", " on http://localhost:8080"} {
		w.Write([]byte(prompt))
		assert.Assert(t, strings.HasSuffix(out.String(), prompt))
	}
}

func TestWhichVariablesHoldPasswords(t *testing.T) {
	for name, want := range map[string]bool{
		"DB_PASS": true, "MYSQL_PWD": true, "SSHPASS": true, "PWD": false, "OLDPWD": false, "BYPASS": false,
	} {
		assert.Check(t, (New([]string{name + "=made-up-1"}).Text("made-up-1") != "made-up-1") == want, name)
	}
}

func TestValuesOfFiles(t *testing.T) {
	dir := t.TempDir()
	assert.NilError(t, os.Mkdir(filepath.Join(dir, "my_project"), 0o777))
	secret := []string{
		"A=made-up-value", "HOOK_URL=https://h.invalid/T0/a1b2c3d4e5f6g7h8i9", "DB_PASS=swordfish", "NAME=a1b2c3d4e5f6g7h8",
	}
	plain := []string{
		"B=true", "C=1", "D=debug", "E=localhost", "F=127.0.0.1", "G=RelWithDebInfo", "H=Unix Makefiles",
		"I=-O2 -Wall", "J=clang-19",
		"K=https://example.com/api", "L=/opt/missing", "M=en_US.UTF-8", "APP_NAME=my-service", "DB_PASSWORD=my_project",
	}
	r := New(nil)
	r.AddFile(filepath.Join(dir, ".env"), []byte(strings.Join(append(secret, plain...), "\n")+"\nN=a://u:made%2Fup@h"))
	r.AddFile(filepath.Join(dir, "a.h"),
		[]byte("#include \"some/header.h\"\nconst char id[] = \"from-a-header\"; puts(\"no such file\");"))
	r.AddFile(filepath.Join(dir, "id_rsa"), []byte("-----BEGIN KEY-----\nMIIEvQIBADANBgkqhkiG\n"))
	for _, entry := range append(secret, "N=made/up", "id=from-a-header", "id_rsa=MIIEvQIBADANBgkqhkiG") {
		name, value, _ := strings.Cut(entry, "=")
		assert.Check(t, r.Text(value) == "[redacted:"+name+"]", entry)
	}
	for _, entry := range append(plain, "some/header.h", "no such file") {
		assert.Equal(t, r.Text(entry), entry)
	}
}

func concealing() *Redactor {
	return New(nil).Concealing(func(name string) bool { return name == "/w/s.h" || name == "s.h" })
}

func TestExcerptsOfConcealedFiles(t *testing.T) {
	const open = "/w/a.c:2:9: note: in expansion of macro 'K'\n    2 | int a = K;\n      |         ^\n"
	text := "In file included from /w/a.c:1:\n/w/s.h:1:11: error: 'hush' is wrong\n" +
		"    1 | #define K hush\n      |           ^~~~\n" + open +
		"\x1b[1m../s.h:7:2: \x1b[0m\x1b[0;1;31mwarning: \x1b[0mhush\n    7 | #warning hush\n" +
		"/w/s.h(3): error C2065: hush\r\ndone"
	want := "In file included from /w/a.c:1:\n/w/s.h:1:11: error: " + Withheld + "\n" + open +
		"\x1b[1m../s.h:7:2: \x1b[0m\x1b[0;1;31mwarning: " + Withheld + "\n/w/s.h(3): error C2065: " + Withheld + "\ndone"
	for size := 1; size <= len(text); size++ {
		assert.Equal(t, streamed(concealing(), text, size), want)
	}
}

func TestExcerptsWithoutLineNumbers(t *testing.T) {
	const (
		lead  = "s.h:1:11: error: "
		open  = "a.c:2:9: note: expanded from here\nint a = K;\n        ^\n"
		ended = "2 errors generated.\n"
	)
	text := lead + "expected ';'\nint k = hush\n        ~~~~^\n            hush;\n" + lead + "with no excerpt\n" +
		lead + "hush\n#define K hush\r\n\x1b[0;1;32m          ^\r\n" + open +
		lead + "long\n" + strings.Repeat("hush ", 300) + "\n" + strings.Repeat(" ", 1400) + "^\n" + ended
	withheld := lead + Withheld + "\n"
	for size := 1; size <= len(text); size += 1 + size/20 {
		assert.Equal(t, streamed(concealing(), text, size), withheld+withheld+withheld+open+withheld+ended)
	}
}

func TestValuesInEveryDialect(t *testing.T) {
	for line, secret := range map[string]string{
		"SLACK=https://hooks.example/T0A/B0B/abcdEFGHijklMNOPqrstUVWX": "",
		"REPORTS=https://madeUpKey@h.example/1":                        "",
		"DB=postgres://u:Zz/Fake77qq@h/db":                             "Zz/Fake77qq",
		"DB_PASSWORD=correct horse9 battery7 # a note":                 "correct horse9 battery7",
		"API_TOKEN: fakeTok3n123456":                                   "fakeTok3n123456",
		"API_TOKEN := fakeTok3n123456":                                 "fakeTok3n123456",
		"export A=1 API_TOKEN=fakeTok3n123456":                         "fakeTok3n123456",
		"DB_PASS=made$up-99":                                           "",
		"DB_PASS=made-up-99#tail":                                      "made-up-99",
	} {
		if secret == "" {
			_, secret, _ = strings.Cut(line, "=")
		}
		r := New(nil)
		r.AddFile(filepath.Join(t.TempDir(), ".env"), []byte(line+"\n"))
		got := r.Text(secret)
		assert.Check(t, strings.HasPrefix(got, "[redacted:") && strings.HasSuffix(got, "]"), "%s gives %s", line, got)
	}
}

func TestOtherOutputPassesWhole(t *testing.T) {
	pieces := []string{"a.c:1:2: ", "error: ", "\n", " 1 | x", "://", ":", "8", "/", "u", strings.Repeat("x", longestLead)}
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 20).Draw(t, "pieces"), "")
		assert.Equal(t, streamed(concealing(), text, rapid.IntRange(1, 2000).Draw(t, "size")), text)
	})
}

func FuzzConcealingWriter(f *testing.F) {
	f.Add("s.h:1:1: error: a://u:p@h\n 1 | x\nb://u:p@h", uint8(3))
	f.Fuzz(func(t *testing.T, text string, size uint8) {
		got := streamed(concealing(), text, int(size)+1)
		if !strings.Contains(text, "@") && !strings.Contains(text, "s.h") {
			assert.Equal(t, got, text)
		}
	})
}
