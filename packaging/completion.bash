# shellcheck shell=bash
# Completion for nostack, nostack-cc and nostack-c++. The options come from each command's --help.

_nostack_choices() {
    case $1 in
    --stack) echo auto none shared ;;
    --print-after) echo prepare call-graph canonicalize layout lower ;;
    --recursion) echo allow forbid ;;
    --rtos) echo freertos ;;
    --emit) echo c llvm obj ;;
    --data-model) echo ip16 ilp32 ;;
    --board) echo mps2-an385 mps2-an386 mps2-an505 mps3-an547 microbit rv32-virt \
        atmega328p atmega2560 ;;
    --convention) echo inline static overlay return-stack link-register self-modifying \
        first-word save-area cdecl stdcall ;;
    esac
}

_nostack() {
    # _init_completion sets them all.
    # shellcheck disable=SC2034
    local cur prev words cword split offers
    _init_completion -s || return
    local command=("$1")
    [[ $1 == *-cc || $1 == *-c++ ]] || command+=("${words[1]}")

    if [[ ${#command[@]} == 2 && $cword == 1 ]]; then
        offers="cc run report check lab --help --version"
    elif [[ $cur == -* ]]; then
        offers=$("${command[@]}" --help 2>/dev/null | grep -oE -- '--[a-z][a-z-]+=?' | sort -u)
    else
        offers=$(_nostack_choices "$prev")
    fi
    if [[ -z $offers ]]; then
        _filedir
        return
    fi
    mapfile -t COMPREPLY < <(compgen -W "$offers" -- "$cur")
    [[ ${COMPREPLY[0]-} != *= ]] || compopt -o nospace
}

complete -F _nostack nostack nostack-cc nostack-c++
