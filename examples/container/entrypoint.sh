#!/bin/sh
# Runs forgemcp on the working folder, as that folder's owner and without capabilities.
# Standard output carries the protocol, so nothing here may write to it.
set -eu

fail() {
	echo "forgemcp: $*" >&2
	exit 2
}

# can succeeds if this process has the capability with that number.
can() {
	[ $((0x$(sed -n 's/^CapEff:\s*//p' /proc/$$/status) >> $1 & 1)) = 1 ]
}
CAP_CHOWN=0 CAP_SETGID=6 CAP_SETUID=7 CAP_SETPCAP=8

uid=$(stat -c %u .) gid=$(stat -c %g .)
mount=$(findmnt --first-only --noheadings --output TARGET --target .)
if [ "$mount" = / ] && [ -z "$(ls -A)" ]; then
	case ${1-} in
	doctor | version | --version | help | --help | -h) ;;
	*) fail "no project is mounted at $PWD; add -v \"\$PWD\":$PWD to docker run, or name the mounted folder with -w" ;;
	esac
fi

# Arguments are forgemcp's, but for these programs, which need the same user and home folder.
case ${1-} in
forge | sh | bash) ;;
*) set -- forgemcp "$@" ;;
esac
# tini is process 1: it passes signals on, and reaps orphans. -s lets it do so under --init too.
set -- tini -s -- "$@"

drop="--no-new-privs --inh-caps=-all --ambient-caps=-all"
if can $CAP_SETPCAP; then
	drop="$drop --bounding-set=-all"
fi
if [ "$(id -u)" != 0 ]; then
	# --user has chosen. Git refuses a repository of another user, but this one was mounted on purpose.
	[ "$(id -u)" = "$uid" ] || trusted=$mount
	uid=$(id -u) gid=$(id -g)
elif can $CAP_SETUID && can $CAP_SETGID; then
	drop="$drop --reuid=$uid --regid=$gid --clear-groups"
elif [ "$uid" != 0 ]; then
	fail "cannot become the project's owner without the capabilities SETUID and SETGID; add --user $uid:$gid to docker run"
fi

# Each user has a home of their own, so that projects of several owners can share a volume.
export HOME="/cache/$uid"
if [ ! -d "$HOME" ] && can $CAP_CHOWN; then
	install -d -m 700 -o "$uid" -g "$gid" "$HOME" || true # The next check says what to do.
fi
# shellcheck disable=SC2086 # $drop is a list of options.
setpriv $drop sh -c 'mkdir -p -m 700 "$HOME" && test -w "$HOME"' ||
	fail "user $uid cannot write to $HOME; mount a volume at /cache, as with -v forgemcp:/cache"

# Some builds ask for the user's name. Only root can add one.
if ! getent passwd "$uid" >/dev/null && [ -w /etc/passwd ]; then
	echo "forgemcp:x:$uid:$gid::$HOME:/bin/sh" >>/etc/passwd
fi
if [ -n "${trusted-}" ]; then
	git config --global --get-all safe.directory | grep -qxF "$trusted" ||
		git config --global --add safe.directory "$trusted"
fi

# shellcheck disable=SC2086
exec setpriv $drop "$@"
