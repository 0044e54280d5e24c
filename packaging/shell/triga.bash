# shellcheck shell=bash
# Completion for bash. It reads --help as it goes, so it suits whichever triga is installed.

_triga_commands() {
    "$@" --help 2>/dev/null | sed -n '/^  triga /d; s/^  \([a-z][a-z-]*\)  *.*/\1/p'
}

_triga_options() {
    "$@" --help 2>/dev/null | sed -n 's/^  \(-., \)\{0,1\}\(--[a-z0-9-]*\).*/\2/p'
}

_triga_first_column() {
    "$@" 2>/dev/null | awk 'listing && /^[^ ]/ { print $1 } /^(ID|NODE) / { listing = 1 }'
}

_triga_operands() {
    case $2 in
    help) _triga_commands "$1" ;;
    sim | policy) ((COMP_CWORD > 2)) || _triga_commands "$1" "$2" ;;
    show | why | logs | exec | wait | cancel | hold | release | update)
        _triga_first_column "$1" jobs
        ;;
    drain | resume | reserve | remove) _triga_first_column "$1" nodes ;;
    esac
}

_triga_candidates() {
    local program=$1 word=$2 command=("${COMP_WORDS[1]}")
    [[ ${command[0]} == sim ]] && ((COMP_CWORD > 2)) && command+=("${COMP_WORDS[2]}")
    if ((COMP_CWORD == 1)); then
        _triga_commands "$program"
    elif [[ " ${COMP_WORDS[*]:0:COMP_CWORD} " == *' -- '* ]]; then
        return # The rest is the job's own command.
    elif [[ $word == -* ]]; then
        _triga_options "$program" "${command[@]}"
    elif [[ ${COMP_WORDS[COMP_CWORD - 1]} == --on ]]; then
        printf '%s\n' cpu gpu fpga
    else
        _triga_operands "$program" "${command[0]}"
    fi
}

_triga() {
    local candidate
    COMPREPLY=()
    while read -r candidate; do
        [[ $candidate == "$2"* ]] && COMPREPLY+=("$candidate")
    done < <(_triga_candidates "$1" "$2")
    return 0
}

complete -o default -F _triga triga
