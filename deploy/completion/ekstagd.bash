# shellcheck shell=bash
# Completion for ekstagd. Commands and flags come from the program's own --help.

# Prints the flags that PROGRAM [COMMAND] takes, each with the name of its argument if it has one.
_ekstagd_flags() {
    "$@" --help 2>/dev/null | sed -En 's/^  (-., )?(--[a-z-]+( [^ ]+)?).*/\2/p'
}

_ekstagd_commands() {
    "$1" --help 2>/dev/null | sed -En '/^Commands:/,/^$/s/^  ([a-z-]+).*/\1/p'
}

_ekstagd_offer() {
    mapfile -t COMPREPLY < <(compgen "$@")
}

# Completes WORD as the value of FLAG.
_ekstagd_value() {
    local flag=$1 word=$2
    case $flag in
    -c | --config | --from) _filedir ;;
    --max-removals) _ekstagd_offer -W 'auto none' -- "$word" ;;
    --output)
        local formats='text json'
        [[ " ${words[*]} " != *' iam-policy '* ]] || formats='json split cloudformation kubernetes'
        [[ " ${words[*]} " != *' report '* ]] || formats+=' csv'
        _ekstagd_offer -W "$formats" -- "$word"
        ;;
    --log-format) _ekstagd_offer -W 'text json journal' -- "$word" ;;
    --log-level) _ekstagd_offer -W 'debug info warning error' -- "$word" ;;
    --propagate)
        local sources='labels taints tags cluster_tags hints extra_tags mapped_tags' last=${word##*,}
        [[ $word == *,* ]] || sources+=' none'
        _ekstagd_offer -P "${word%"$last"}" -W "$sources" -- "$last"
        ;;
    esac
}

_ekstagd() {
    # shellcheck disable=SC2034 # _init_completion sets them all.
    local cur prev words cword split
    _init_completion -s || return

    local program=${words[0]/#\~/$HOME} commands valued command='' i
    commands=$(_ekstagd_commands "$program")
    valued=" -c $(_ekstagd_flags "$program" | sed -n 's/ .*//p' | tr '\n' ' ')"
    if [[ $valued == *" $prev "* ]]; then
        _ekstagd_value "$prev" "$cur"
        return
    fi

    for ((i = 1; i < cword; i++)); do
        if [[ $valued == *" ${words[i]} "* ]]; then
            ((i++))
        elif [[ ! $command && ${words[i]} != -* ]]; then
            command=${words[i]}
        fi
    done

    if [[ $command || $cur == -* ]]; then
        _ekstagd_offer -W "$(_ekstagd_flags "$program" ${command:+"$command"} | cut -d ' ' -f 1)" -- "$cur"
    else
        _ekstagd_offer -W "$commands" -- "$cur"
    fi
}

complete -F _ekstagd ekstagd
