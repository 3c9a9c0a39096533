#!/bin/sh
# Written by ForgeMCP. This script stands in for the compilers and the archiver
# during a build. It notes each command, and then runs the real program.
bin=${0%/*} program=${0##*/}
if [ "$program" = run ]; then
  program=$1
  shift
fi
while :; do
  case $PATH in
  *"$bin:"*) PATH=${PATH%%"$bin:"*}${PATH#*"$bin:"} ;;
  *) break ;;
  esac
done
[ -d "$FORGEMCP_RECORDS" ] || exec "$program" "$@"

case ${program##*/} in
ar | *-ar | *-ar-[0-9]*)
  # An archive that is written again would keep the members whose sources are gone.
  case $1 in *[rq]*)
    [ -s "$bin/../orphans" ] && while read -r archive && read -r members; do
      [ "$archive" -nt "$bin/../orphans" ] && continue
      for word; do
        [ "$word" -ef "$archive" ] && "$program" d "$archive" $members
      done
    done <"$bin/../orphans"
    ;;
  esac
  ;;
*)
  case " $* " in
  *" -c "* | *" -E "* | *" -S "*) set -- "$@" @COMPILE_FLAGS@ ;;
  *)
    # A sanitizer's runtime needs the dynamic loader, and Clang leaves its symbols undefined in a shared library.
    case "@LINK_FLAGS@" in *-fsanitize*)
      for word; do
        shift
        case $word in
        -static | --static | -static-pie | -Wl,--no-undefined | -Wl,-z,defs) ;;
        *) set -- "$@" "$word" ;;
        esac
      done
      ;;
    esac
    set -- "$@" @COMPILE_FLAGS@ @LINK_FLAGS@
    ;;
  esac
  ;;
esac

record=$FORGEMCP_RECORDS/$$
while [ -e "$record.command" ]; do record=${record}x; done
printf '%s\000' "$PWD" "$program" "$@" >"$record.command"

# GCC and Clang each list the headers that they read when these variables ask
# for it. GCC's variable cannot hold a path with a space, so it gets a descriptor.
SUNPRO_DEPENDENCIES=/dev/fd/9 CC_PRINT_HEADERS=1 CC_PRINT_HEADERS_FILE=$record.clang \
  "$program" "$@" 9>>"$record.gcc" && exit
status=$?
: >"$record.failed"
exit $status
