# Usage: zsh complete.zsh bash|zsh LINE
#
# Types LINE into an interactive shell that has loaded the completion, and prints what it offers, one on each line.
# $DIR is a scratch folder, and the shell's working directory.

zmodload zsh/zpty
export COMPLETIONS=${0:A:h:h:h}/cli/completions TERM=dumb INPUTRC=/dev/null HISTFILE=
cd $DIR
: >.offers

if [[ $1 == bash ]]; then
  # Alt-* puts every offer in place of the last word. The line is then run, and `redlock` prints its new words.
  typed=(${=2% *})
  export TYPED=$#typed
  print >.setup 'source $COMPLETIONS/redlock.bash; redlock() { printf "%s\n" "${@:TYPED}" >.offers; exit; }'
  zpty shell bash --rcfile .setup -i
  keys=$'\e*\n'
else
  cat >.zshrc <<'END'
fpath=($COMPLETIONS $fpath)
autoload -U compinit && compinit -u -C -d $DIR/.zcompdump  # The dump spares later calls a scan of every function.
unsetopt auto_list
compadd() {
  local -a offers
  if [[ ${@[1,(i)(-|--)]} != *-[OAD]\ * ]]; then
    builtin compadd -O offers "$@"
    print -rl -- $offers >>.offers
  fi
  builtin compadd "$@"
}
offer() { zle complete-word; exit }
zle -N offer
bindkey '^I' offer
END
  zpty shell env ZDOTDIR=$DIR zsh -d -i
  keys=$'\t'
fi

zpty -w -n shell "$2$keys"
while zpty -r shell screen; do :; done
cat .offers
