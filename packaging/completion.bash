# shellcheck shell=bash
# Bash completion for every tracepipe command. It reads --help, which each command prints from its option table.
_tracepipe() {
    local current=$2 option=$3 help words='' value
    [[ $current != = ]] || current=
    [[ $option != = ]] || option=${COMP_WORDS[COMP_CWORD - 2]}
    help=$("$1" --help 2>/dev/null | sed -n '/^Options:/,/^$/p')
    value=$(awk -v option="$option" '$1 == option "," { print $3 } $1 == option { print $2 }
        $1 ~ /^-.,$/ && $2 == option { print $3 }' <<<"$help")
    if [[ $option == -* && $value == *'|'* ]]; then
        words=${value//|/ }
    elif [[ $current == -* ]]; then
        words=$(sed -nE 's/^ {2,6}(-., )?(--[a-z0-9-]+).*/\2/p' <<<"$help")
    fi
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}

# It is installed under the name of each command.
complete -o default -F _tracepipe "${BASH_SOURCE[0]##*/}"
