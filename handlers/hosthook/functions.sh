
# ForgeMCP condenses a build's output when that goes straight to the agent. For bash and zsh.
# The shell itself runs the program, so its exit code and its output survive any failure of ours.
function _forgemcp_output { command ls -iL /dev/fd/9 2>/dev/null; }
function _forgemcp_build {
  (
    { _output=$(_forgemcp_output) || :; } 9>&1
    if [ "$_output" != "${_forgemcp_agent:-unknown}" ] || ! [ /dev/fd/1 -ef /dev/fd/2 ] ||
      ! _log=$(@LOG@ new -- "$@" 2>/dev/null </dev/null) || [ -z "$_log" ]; then
      command "$@"
      exit
    fi
    set -o pipefail
    {
      _code=0
      command "$@" >>"$_log" 2>&1 || _code=$?
      echo "$_code"
      exit "$_code"
    } | { @LOG@ show -- "$_log" "$@" 2>/dev/null || { command cat >/dev/null; command cat "$_log" || :; }; }
  )
}
{ _forgemcp_agent=$(_forgemcp_output) || :; } 9>&1
# A command that asks where a program is must find the program, and not a function.
case ${BASH_EXECUTION_STRING-}${ZSH_EXECUTION_STRING-} in
  *whic[h]" "* | *command" "-[vV]* | *typ[e]" "*) ;;
  *)
    for _forgemcp_name in cmake ctest gmake make ninja; do
      if ! typeset -f "$_forgemcp_name" >/dev/null && hash "$_forgemcp_name" 2>/dev/null; then
        eval "function $_forgemcp_name { _forgemcp_build $_forgemcp_name \"\$@\"; }"
      fi
    done
    ;;
esac
