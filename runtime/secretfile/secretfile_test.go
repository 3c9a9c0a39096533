package secretfile

import (
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"pgregory.net/rapid"
)

func header(kind string) string { return "-----BEGIN " + kind + "-----" }

func TestWhatCountsAsAKey(t *testing.T) {
	for text, want := range map[string]bool{
		header("OPENSSH PRIVATE KEY") + "\r\nAAAA":            true,
		header("PGP PRIVATE KEY BLOCK") + "\n":                true,
		`{"key":"` + header("PRIVATE KEY") + `\nAAAA"}`:       true,
		header("PRIVATE KEY") + " " + strings.Repeat("A", 64): true,
		"PuTTY-User-Key-File-3: ssh-rsa":                      true,
		`starts_with("` + header("PRIVATE KEY") + `");`:       false,
		header("PUBLIC KEY") + "\nAAAA":                       false,
		"":                                                    false,
	} {
		got, err := HoldsKey(strings.NewReader(text))
		assert.NilError(t, err)
		assert.Check(t, got == want, text)
	}
}

func TestAKeyIsFoundAcrossPieces(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		before := rapid.IntRange(1, 2).Draw(t, "pieces")*(64<<10) - rapid.IntRange(0, 2*longestHeader).Draw(t, "short")
		got, err := HoldsKey(strings.NewReader(strings.Repeat("x", before) + header("EC PRIVATE KEY") + "\n"))
		assert.NilError(t, err)
		assert.Assert(t, got)
	})
}

func TestDotEnv(t *testing.T) {
	text := "\uFEFFA=1 # note\r\nbroken line\nexport B = \"x $A\\n\\\"\"\nC='$A\ny'\n# D=4\nE=${A}/$OUTER#z\n"
	getenv := func(name string) string { return map[string]string{"OUTER": "o"}[name] }
	assert.DeepEqual(t, DotEnv(text, getenv), []string{"A=1", "B=x 1\n\"", "C=$A\ny", "E=1/o#z"})
}

func FuzzDotEnv(f *testing.F) {
	f.Add("A=\"b\\\"$C\"'\nB=$A$A")
	f.Fuzz(func(t *testing.T, text string) {
		for _, entry := range DotEnv(text, func(string) string { return "" }) {
			assert.Assert(t, strings.Contains(entry, "="))
		}
	})
}

func TestWhichFilesAreSecret(t *testing.T) {
	key := header("PRIVATE KEY") + "\n" + strings.Repeat("A", 64)
	for _, c := range []struct {
		content        string
		secret, public string
	}{
		{"A=1", ".env a/.ENV .env.local .env-prod .env~ prod.env .envrc id_rsa a.key a.p12",
			".env.example .env.local.sample example.env .env.in " +
				".environment env env.cpp .env.h id_rsa.pub a.pem a.key.example"},
		{key, "a.pem deploy account.json", "key_test.cpp key.pem.example"},
		{header("CERTIFICATE") + "\n" + strings.Repeat("A", 9000) + "\n" + key, "chain.pem", ""},
		{header("PRIVATE KEY") + "\n...\n" + strings.Repeat("A", 64), "", "README.md"},
	} {
		for want, names := range map[bool]string{true: c.secret, false: c.public} {
			for name := range strings.FieldsSeq(names) {
				assert.Check(t, Is(name, strings.NewReader(c.content)) == want, name)
			}
		}
	}
}
