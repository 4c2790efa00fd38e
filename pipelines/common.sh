# shellcheck shell=bash
# What the pipelines share. `make` pastes it into each, so that a copy of one stands alone.
set -uo pipefail

# The commands that were installed beside this script come first.
self=${BASH_SOURCE[-1]}
[[ $self == /* ]] || self=$PWD/$self
[[ ! -L $self ]] || self=$(readlink -f -- "$self")
PATH=${self%/*}:$PATH

# A script sets these four, calls `option` for each of its options, and then parse_options.
declare command operands_help summary example

say() { printf '%s: %s\n' "$command" "$*" >&2; }
die() { say "$*"; exit 1; }
misuse() { say "$*; see $command --help"; exit 2; }

# printf, to which a reader that has left is no failure.
# shellcheck disable=SC2059 # the caller gives the format
tell() { (printf "$@") || (($? == 141)); }

declare -A opt=() name_of=() value_of=()
letters='' long_names='' option_help=''

# option NAME LETTER VALUE HELP    LETTER may be empty; a flag has an empty VALUE
option() {
    local head="      --$1 $3"
    name_of[--$1]=$1 value_of[$1]=$3 long_names+=,$1${3:+:}
    [[ -z $2 ]] || name_of[-$2]=$1 letters+=$2${3:+:} head="  -$2, --$1 $3"

    ((${#head} < 28)) || printf -v head '%s\n%28s' "$head" ''
    printf -v option_help '%s%-28s%s\n' "$option_help" "$head" "$4"
}

# Fills opt[NAME], with 1 for a flag, and `operands`. `strict` is --strict, to hand on, or empty.
# shellcheck disable=SC2034 # the scripts use them
parse_options() {
    option strict '' '' 'make warnings errors'
    option help h '' 'show this help'
    option version '' '' 'show the version'

    local words name
    if ! words=$(LC_ALL=C exec getopt --name '' --options "$letters" --longoptions "${long_names#,}" -- "$@" 2>&1); then
        words=${words%%$'\n'*} words=${words#*: } words=${words//\'/}
        words=${words/#unrecognized/unknown}
        misuse "${words/#invalid option -- /unknown option -}"
    fi

    eval "set -- $words"
    while [[ $1 != -- ]]; do
        name=${name_of[$1]} && shift
        opt[$name]=1
        [[ -z ${value_of[$name]} ]] || { opt[$name]=$1 && shift; }
    done
    operands=("${@:2}") strict=(${opt[strict]:+--strict})

    if [[ -n ${opt[help]-} ]]; then
        tell 'Usage: %s [OPTION]... %s\n%s\n\nOptions:\n%s\nExample:\n  %s\n\nMore: man %s, man tracepipe\n' \
            "$command" "$operands_help" "$summary" "$option_help" "$example" "$command"
        exit
    elif [[ -n ${opt[version]-} ]]; then
        echo "$command (tracepipe) @VERSION@"
        exit
    fi
}

# pass_on ARRAY NAME...    Adds those of the options that were given to the array, for another command.
pass_on() {
    local -n into=$1
    local name
    for name in "${@:2}"; do
        [[ -z ${opt[$name]+given} ]] || into+=("--$name${value_of[$name]:+=${opt[$name]}}")
    done
}

# as_path VARIABLE PATH    Sets it to a path that no command takes for an option, with no slash at its end.
as_path() {
    local path=$2
    [[ $path != -* ]] || path=./$path
    [[ $path != ?*/ ]] || path=${path%/}
    printf -v "$1" %s "$path"
}

# hold OUT "$@"    Goes on under trace-outdir(1), which starts this script again. It locks OUT, and makes the folder $draft,
# where results wait until they are whole. When the run ends, in whatever way, so do its processes and its draft.
hold() {
    held=$1 draft=${TRACEPIPE_DRAFT-}
    [[ -n $draft && $draft -ef $held/.tracepipe/${draft##*/} ]] ||
        exec trace-outdir -o "$held" --pipeline "$command" -- "$BASH" "$self" "${@:2}"
}

# publish [--prune FOLDER]    Moves the draft's files into OUT and lists them, unless one would replace a user's file.
# shellcheck disable=SC2120 # the option is optional
publish() { trace-outdir -o "$held" --pipeline "$command" --publish "$@"; }
