package redact

import (
	"slices"
	"strings"
)

var (
	secretParts   = []string{"TOKEN", "SECRET", "PASSWORD", "PASSWD", "PASSPHRASE", "CREDENTIAL", "MNEMONIC", "RPC_URL", "PRIVATE_KEY", "API_KEY"}
	secretEndings = []string{
		"PASS", "PWD", "PW", "PASSCODE", "AUTH", "DBPASS", "PGPASS", "SSHPASS", "STOREPASS", "KEYPASS",
	}
	secretPrefixes = []string{"AWS_", "AZURE_", "GITHUB_"}
	// What these services say about a run, such as GITHUB_SHA, is all over its results.
	publicWords = []string{
		"ACTION", "ACTIONS", "ACTOR", "BUNDLE", "DIR", "ENV", "ENVIRONMENT", "EVENT", "FILE", "GROUP", "JOB", "LOCATION", "NAME", "OUTPUT", "PAGER",
		"PATH", "PROFILE", "REF", "REGION", "REPOSITORY", "RUN", "SHA", "STATE", "SUMMARY", "URL", "USER", "VERSION", "WORKFLOW", "WORKSPACE",
	}
)

// SecretLike reports whether a variable is to be kept from a command. It errs on
// the side of keeping: KEYBOARD and GITHUB_SHA count, though neither is redacted.
func SecretLike(name string) bool {
	name = strings.ToUpper(name)
	return strings.Contains(name, "KEY") || ofService(name) || hasSecretPart(name)
}

// holdsSecret reports whether a variable's value is to be redacted.
func holdsSecret(name string) bool {
	name = strings.ToUpper(name)
	if hasSecretPart(name) {
		return true
	}
	last := name[strings.LastIndexByte(name, '_')+1:]
	if slices.Contains(secretEndings, last) && name != "PWD" {
		return true
	}
	public := false
	for word := range strings.SplitSeq(name, "_") {
		if strings.HasSuffix(strings.TrimRight(word, "S0123456789"), "KEY") {
			return true
		}
		public = public || slices.Contains(publicWords, word)
	}
	return ofService(name) && !public
}

func hasSecretPart(name string) bool {
	return slices.ContainsFunc(secretParts, func(part string) bool { return strings.Contains(name, part) })
}

func ofService(name string) bool {
	return slices.ContainsFunc(secretPrefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}
