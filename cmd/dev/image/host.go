package image

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
)

// readHostSettings lends each RUN the host's name servers, certificates, proxies and registries.
// They are mounts and variables of that step alone, so no layer keeps them.
func (b *Builder) readHostSettings() error {
	certificates := cmp.Or(os.Getenv("SSL_CERT_FILE"), "/etc/ssl/certs/ca-certificates.crt")
	apt := filepath.Join(b.Scratch, "apt.conf")
	b.network = Options{
		Volumes: []Volume{
			{"/etc/resolv.conf", "/etc/resolv.conf", true},
			{"/etc/hosts", "/etc/hosts", true},
			{certificates, "/dev/build/ca.crt", true},
			{apt, "/dev/build/apt.conf", true},
			// Go names what it caches by content, so this only saves time.
			{filepath.Join(b.Cache, "go-build"), "/dev/build/go", false},
		},
		Env: []string{
			"SSL_CERT_FILE=/dev/build/ca.crt", "NODE_EXTRA_CA_CERTS=/dev/build/ca.crt",
			"APT_CONFIG=/dev/build/apt.conf", "GOCACHE=/dev/build/go",
			"GOPROXY=" + b.ask("go", "env", "GOPROXY"), "npm_config_registry=" + b.ask("npm", "config", "get", "registry"),
		},
	}
	for _, name := range []string{"http_proxy", "https_proxy", "no_proxy", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY"} {
		if value := os.Getenv(name); value != "" {
			b.network.Env = append(b.network.Env, name+"="+value)
		}
	}
	settings := b.ask("apt-config", "dump", "Acquire::http", "Acquire::https", "Acquire::Check-Date", "Acquire::Check-Valid-Until")
	return os.WriteFile(apt, []byte(settings+"\n"), 0o644)
}

// debianMirror returns the host's mirror of Debian, or "" if it has none.
func (b *Builder) debianMirror() string {
	mirror, _, _ := strings.Cut(b.ask("apt-get", "indextargets", "--format", "$(REPO_URI)", "Label: Debian"), "\n")
	return mirror
}

// ask returns what a program of the host prints, or "" if the host lacks it.
func (b *Builder) ask(name string, args ...string) string {
	output, _ := b.Command(name, args...).Output()
	return strings.TrimSpace(string(output))
}
