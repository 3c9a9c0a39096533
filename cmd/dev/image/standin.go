package image

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

const (
	suite       = "trixie"
	defaultPath = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
)

// bootstrap makes a minimal Debian in $1, of the suite $2, from the mirror $3 or else debootstrap's own.
// As in Debian's images, no service starts, dpkg does not sync, and there are no package lists or manuals.
const bootstrap = `set -e
debootstrap --variant=minbase "$2" "$1" $3
cd "$1"
printf '#!/bin/sh\nexit 101\n' >usr/sbin/policy-rc.d
chmod 755 usr/sbin/policy-rc.d
printf 'force-unsafe-io\npath-exclude /usr/share/man/*\n' >etc/dpkg/dpkg.cfg.d/image
rm -rf var/cache/apt/archives/*.deb var/lib/apt/lists/* etc/resolv.conf etc/hosts
touch etc/resolv.conf etc/hosts`

// standIn returns what takes the place of a base image, since none is pulled: a root from debootstrap,
// to which the host's Go or the given Node.js is added where the official image has it.
func (b *Builder) standIn(name string) (Image, error) {
	im := Image{Env: []string{"PATH=" + defaultPath}, Empty: filepath.Join(b.Cache, "empty")}
	root, err := b.layer("FROM "+name, []any{bootstrap, suite}, func(folder string) error {
		script := []string{"sh", "-c", bootstrap, "sh", filepath.Join(folder, "files"), suite, b.debianMirror()}
		return b.run(slices.Concat(isolated, script)...)
	})
	if err != nil {
		return im, err
	}
	im.Layers = []string{root}
	goVersion := b.ask("go", "env", "GOVERSION")
	nodeVersion := b.ask(filepath.Join(b.Node, "bin", "node"), "--version")
	switch name {
	case "debian:" + suite + "-slim":
		return im, nil
	case "golang:" + leading(strings.TrimPrefix(goVersion, "go"), 2) + "-" + suite:
		im.Env = []string{"PATH=/go/bin:/usr/local/go/bin:" + defaultPath, "GOPATH=/go", "GOTOOLCHAIN=local"}
		return b.addHostFolder(im, goVersion, b.ask("go", "env", "GOROOT"), "usr/local/go")
	case "node:" + leading(strings.TrimPrefix(nodeVersion, "v"), 1) + "-" + suite + "-slim":
		return b.addHostFolder(im, "Node.js "+nodeVersion, b.Node, "usr/local")
	}
	return im, fmt.Errorf("nothing stands in for %s; there are Debian %s, %s and Node.js %s", name, suite, goVersion, nodeVersion)
}

func (b *Builder) addHostFolder(im Image, version, from, to string) (Image, error) {
	const script = `umask 022 && mkdir -p "$2" && cp -R "$1/." "$2"`
	layer, err := b.layer("with "+version, []any{script, version, from, to}, func(folder string) error {
		return b.run("sh", "-c", script, "sh", from, filepath.Join(folder, "files", to))
	})
	im.Layers = append(im.Layers, layer)
	return im, err
}

// leading returns the first numbers of a version, such as "1.26" of "1.26.8".
func leading(version string, count int) string {
	numbers := strings.Split(version, ".")
	return strings.Join(numbers[:min(count, len(numbers))], ".")
}
