# Written by ForgeMCP. "note.sh OUTPUT [COMMAND...]" notes that the step which makes OUTPUT is
# running: once, or before and after the command. A note's time is that of its file.
note() {
  file=${0%/*}/$$
  while [ -e "$file" ]; do file=${file}x; done
  printf '%s\000%s' "$PWD" "$output" >"$file"
}
output=$1
shift
note
[ $# -gt 0 ] || exit 0
"$@" || exit
note
