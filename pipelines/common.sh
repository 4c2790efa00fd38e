# shellcheck shell=bash
# What the pipelines share. `make` pastes it into each, so that a copy of one stands alone.
set -uo pipefail

# The commands that were installed beside this script come first.
self=$(readlink -f -- "${BASH_SOURCE[-1]}")
PATH=${self%/*}:$PATH

say() { printf '%s: %s\n' "$command" "$*" >&2; }
# printf, to which a reader that has left is no failure.
# shellcheck disable=SC2059 # the caller gives the format
tell() { (printf "$@") || (($? == 141)); }
die() { say "$*"; exit 1; }
misuse() { say "$*; see $command --help"; exit 2; }

# A script sets command, operands_help, summary and example, and calls `option` for each of its options:
#   option NAME LETTER VALUE HELP       LETTER may be empty; a flag has an empty VALUE
# parse_options then fills opt[NAME], with 1 for a flag, and operands. `strict` is --strict, to hand on, or empty.
declare command operands_help summary example
declare -A opt=() option_name=() option_value=()
operands=() strict=()
option_help='' at_exit=''

option() {
    local head="      --$1 $3"
    option_name[--$1]=$1 option_value[$1]=$3
    [[ -z $2 ]] || option_name[-$2]=$1 head="  -$2, --$1 $3"
    ((${#head} < 28)) || head+=$'\n'"                            "
    printf -v option_help '%s%-28s%s\n' "$option_help" "$head" "$4"
}

parse_options() {
    option strict '' '' 'make warnings errors'
    option help h '' 'show this help'
    option version '' '' 'show the version'
    local word name
    while (($#)); do
        word=$1
        shift
        if [[ $word == -- ]]; then
            operands+=("$@")
            break
        elif [[ $word != -?* ]]; then
            operands+=("$word")
            continue
        elif [[ $word == --*=* ]]; then
            set -- "${word#*=}" "$@"
            word=${word%%=*}
            name=${option_name[$word]-}
            [[ -z $name || -n ${option_value[$name]} ]] || misuse "$word takes no value"
        elif [[ $word == -[!-]?* && -n ${option_name[${word:0:2}]-} ]]; then
            set -- "${word:2}" "$@"
            word=${word:0:2}
        fi
        name=${option_name[$word]-}
        [[ -n $name ]] || misuse "unknown option $word"
        opt[$name]=1
        if [[ -n ${option_value[$name]} ]]; then
            (($#)) || misuse "$word needs a value"
            opt[$name]=$1
            shift
        fi
    done
    # shellcheck disable=SC2034 # the scripts use it
    strict=(${opt[strict]:+--strict})
    if [[ -n ${opt[help]-} ]]; then
        printf 'Usage: %s [OPTION]... %s\n%s\n\nOptions:\n%s\nExample:\n  %s\n\nMore: man %s, man tracepipe\n' \
            "$command" "$operands_help" "$summary" "$option_help" "$example" "$command"
        exit
    elif [[ -n ${opt[version]-} ]]; then
        echo "$command (tracepipe) @VERSION@"
        exit
    fi
}

# A path that no command takes for an option.
as_path() {
    case $2 in
    -?*) printf -v "$1" './%s' "$2" ;;
    *) printf -v "$1" '%s' "$2" ;;
    esac
}

# Makes the folder $1, and in it the hidden folder $draft, which is removed at the end and after a signal.
# Results are made there, and moved into place when they are whole. The command in $at_exit, if any, runs at the end too.
begin_draft() {
    mkdir -p -- "$1" || die "cannot make the folder $1"
    trap '$at_exit; rm -rf -- "${draft-}"' EXIT
    trap 'exit 129' HUP
    trap 'exit 130' INT
    trap 'exit 143' TERM
    draft=$(mktemp -d -- "$1/.draft.XXXXXX") || exit 1
}

# Moves each file of the draft to the same place under $1, and lists them.
publish_draft() {
    local file
    while IFS= read -rd '' file; do
        mkdir -p -- "$(dirname -- "$1/$file")" && mv -fT -- "$draft/$file" "$1/$file" || exit 1
        tell '%s\n' "$1/$file" || exit 1
    done < <(find "$draft" -type f -printf '%P\0' | sort -zV)
}
