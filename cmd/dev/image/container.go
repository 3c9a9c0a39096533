// Package image builds and runs the repository's Dockerfile where there is no container engine.
// It exists for the matrix row "container", and needs root on Linux.
//
// As in Docker, an image is a stack of folders that overlayfs joins. Every mount is made in a
// private namespace, so the host never sees one, and removing the cache cannot reach through one.
// It is no sandbox: there is no seccomp filter, AppArmor profile, cgroup or user namespace.
package image

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"
)

// An Image is a root file system and what to run in it.
type Image struct {
	// Layers are folders, from the bottom up.
	Layers     []string
	Env        []string
	WorkDir    string
	Entrypoint []string
	// Empty is an empty folder, over which each container mounts its own files.
	Empty string
}

// Options are those of `docker run`.
type Options struct {
	Volumes []Volume
	Env     []string
	// WorkDir is -w, and User is --user UID:GID.
	WorkDir, User string
	// DropCapabilities is --cap-drop ALL, and ReadOnly is --read-only --tmpfs /tmp.
	DropCapabilities, ReadOnly bool

	// layer is the folder that keeps what a build step writes. Only such a step has the host's network.
	layer string
	// source is mounted at sourceFolder, for COPY.
	source []string
}

// A Volume is a file or folder of the host, and its path in the container.
type Volume struct {
	Host, Path string
	ReadOnly   bool
}

// sourceFolder is below /dev, which is no part of a layer.
const sourceFolder = "/dev/build/source"

// dockerCapabilities are those that Docker gives a container by default.
const dockerCapabilities = "-all,+chown,+dac_override,+fowner,+fsetid,+kill,+setgid,+setuid,+setpcap," +
	"+net_bind_service,+net_raw,+sys_chroot,+mknod,+audit_write,+setfcap"

// isolated runs the command that follows as process 1 of new PID and mount namespaces, which end with the caller.
// There are two PID namespaces because a process that changes its user is no longer killed with its parent.
var isolated = []string{
	"setpriv", "--pdeathsig", "KILL", "unshare", "--pid", "--kill-child",
	"unshare", "--pid", "--fork", "--mount", "--propagation", "private", "--mount-proc", "--ipc",
}

// kernelFolders makes /proc, /sys and /dev in the folder root.
const kernelFolders = `mount -t proc proc root/proc
mount -t sysfs -o ro sysfs root/sys
mount -t tmpfs -o mode=755 dev root/dev
cp -a /dev/null /dev/zero /dev/full /dev/random /dev/urandom /dev/tty /dev/fd /dev/stdin /dev/stdout /dev/stderr root/dev
mkdir -m 1777 root/dev/pts root/dev/shm
mount -t devpts -o newinstance,ptmxmode=666 devpts root/dev/pts
ln -s pts/ptmx root/dev/ptmx
`

// Command returns the command line that does what `docker run -i --rm --network none` would.
func (im Image) Command(o Options, args ...string) []string {
	return im.command(o, slices.Concat(im.Entrypoint, args))
}

func (im Image) command(o Options, program []string) []string {
	var s script
	s.WriteString("set -e\numask 022\n")
	s.add("mount", "-t", "tmpfs", "container", im.Empty)
	s.add("cd", im.Empty)
	s.add("mkdir", "root", "files", "work", "nothing")
	changes := cmp.Or(o.layer, im.Empty)
	s.overlay("root", im.Layers, ",upperdir="+changes+"/files,workdir="+changes+"/work")
	s.WriteString(kernelFolders)
	if o.source != nil {
		s.add("mkdir", "-p", "root"+sourceFolder)
		s.overlay("root"+sourceFolder, o.source, "")
	}
	for _, v := range o.Volumes {
		s.bind(v)
	}
	workDir := cmp.Or(o.WorkDir, im.WorkDir, "/")
	s.add("mkdir", "-p", "root"+workDir)
	if o.ReadOnly {
		s.add("mount", "-t", "tmpfs", "tmp", "root/tmp")
		s.add("mount", "-o", "remount,bind,ro", "root")
	}
	namespaces := isolated
	if o.layer == "" {
		namespaces = slices.Concat(isolated, []string{"--net"})
		s.add("ip", "link", "set", "lo", "up")
	}
	s.WriteString("cd root\npivot_root . mnt\nPATH=/usr/sbin:/usr/bin\nhash -r\numount --lazy /mnt\n")
	s.add("cd", workDir)
	s.WriteString(`exec "$@"`)
	return slices.Concat(namespaces, []string{"sh", "-c", s.String(), "sh"}, o.credentials(),
		[]string{"env", "-i", "HOME=/root"}, im.Env, o.Env, program)
}

// credentials returns the start of a command line that gives a program its user and capabilities.
func (o Options) credentials() []string {
	capabilities := dockerCapabilities
	if o.DropCapabilities {
		capabilities = "-all"
	}
	uid, gid, _ := strings.Cut(cmp.Or(o.User, "0:0"), ":")
	return []string{"setpriv", "--bounding-set=" + capabilities, "--reuid=" + uid, "--regid=" + gid, "--groups=" + gid}
}

// A script is shell commands that set a container up.
type script struct{ strings.Builder }

func (s *script) add(words ...string) { s.WriteString(shellquote.Join(words...) + "\n") }

func (s *script) overlay(target string, layers []string, options string) {
	// overlayfs wants the top layer first, and at least two.
	lower := slices.Concat([]string{"nothing"}, layers)
	slices.Reverse(lower)
	s.add("mount", "-t", "overlay", "-o", "lowerdir="+strings.Join(lower, ":")+options, "overlay", target)
}

func (s *script) bind(v Volume) {
	host, target := shellquote.Join(v.Host), shellquote.Join("root"+v.Path)
	s.add("mkdir", "-p", path.Dir("root"+v.Path))
	s.WriteString("[ -e " + target + " ] || if [ -d " + host + " ]; then mkdir " + target + "; else touch " + target + "; fi\n")
	options := "bind"
	if v.ReadOnly {
		options += ",ro"
	}
	s.add("mount", "-o", options, v.Host, "root"+v.Path)
}
