# Bash completion for cnet. Commands, options and topics come from the binary's own help.

_cnet() {
    local cnet=${1/#\~/$HOME} word=$2 before=$3 command=${COMP_WORDS[1]} help words
    COMPREPLY=()
    if ((COMP_CWORD == 1)); then
        words="$("$cnet" --help 2>/dev/null | sed -n 's/^  \([a-z]\+\) .*/\1/p') --help --version"
    else
        help=$("$cnet" "$command" --help 2>/dev/null) || return 0
        if [[ $word == - && ($before == --[xy] || $before == --text) ]]; then
            words=- # standard input
        elif [[ $word == -* ]]; then
            words=$(sed -n 's/^  \(-., \)\?\(--[a-z-]\+\).*/\2/p' <<<"$help")
        elif [[ $before == --split ]]; then
            words="test validation train"
        elif [[ $before == --task ]]; then
            words="classify regress forecast"
        elif [[ $before == --mode ]]; then
            words="min max"
        elif [[ $command == help ]]; then
            words=$("$cnet" help --list)
        elif [[ $help == *" $before DIR "* || $before == --resume ]]; then
            compopt +o default -o dirnames 2>/dev/null
        fi
    fi
    # With no words, the shell completes the names of files.
    mapfile -t COMPREPLY < <(compgen -W "${words-}" -- "$word")
}

complete -o default -F _cnet cnet
