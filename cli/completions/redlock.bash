# Completes the redlock command in bash. It asks no node, so it does not complete the names of locks.
# shellcheck shell=bash

# Prints the flags of an action. One that takes a value ends with "=".
_redlock_flags() {
  local lock='-w= --wait= -n --nonblock --outage-wait= -q --quiet --ttl= --payload= --permits= --count= -s --shared'
  case $1 in
    '') echo --version ;;
    run) echo "$lock -E= --conflict-exit-code= --kill-after= --hold-at-least= --max-hold=" ;;
    acquire) echo "$lock --json" ;;
    renew) echo --handle= --ttl= --json ;;
    release) echo --handle= --token= --json ;;
    doctor) echo --wait-ready= --wait-all= --json ;;
    inspect | watch | list | top | raise-fences) echo --json ;;
  esac
  echo -h --help --nodes= --key-prefix= --max-ttl= --expiry= --node-timeout= --no-restart-guard --allow-eviction \
    --password-file= --tls-ca-file= --tls-cert-file= --tls-key-file= --tls-server-name=
}

# Completes the command that starts at this word.
_redlock_command() {
  if declare -F _command_offset >/dev/null; then
    _command_offset "$1"
  elif ((COMP_CWORD == $1)); then
    mapfile -t COMPREPLY < <(compgen -c -- "${COMP_WORDS[COMP_CWORD]}")
  else
    compopt -o default
  fi
}

_redlock() {
  local IFS=$' \t\n' actions='run acquire renew release inspect watch list top doctor schema raise-fences'
  local current=${COMP_WORDS[COMP_CWORD]} action='' awaiting='' flags word at
  COMPREPLY=()
  flags=$(_redlock_flags '')
  for ((at = 1; at < COMP_CWORD; at++)); do
    word=${COMP_WORDS[at]}
    if [[ $word == -- ]]; then
      [[ $action != run ]] || _redlock_command $((at + 1))
      return
    elif [[ $awaiting ]]; then
      # Bash splits "--flag=value" into three words.
      [[ $word == = ]] || awaiting=''
    elif [[ " $flags" == *[[:space:]]"$word="* ]]; then
      awaiting=$word
    elif [[ ! $action && " $actions " == *" $word "* ]]; then
      action=$word
      flags=$(_redlock_flags "$action")
    fi
  done

  local choices=''
  case $awaiting in
    --expiry) choices='classic confirmed watched' current=${current#=} ;;
    *-file) compopt -o default ;;
    '')
      case $current:$action in
        -*) choices=${flags//=/} ;;
        *:) choices=$actions ;;
        *:schema) choices='postgres mysql redis' ;;
      esac
      ;;
  esac
  mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$current")
}

complete -F _redlock redlock
