# shellcheck shell=bash
# Completion for bash. The command itself knows what to offer.

_covey() {
    mapfile -t COMPREPLY < <(covey --complete "${COMP_WORDS[@]:1:COMP_CWORD}" | cut --fields=1)
}
complete -o default -F _covey covey
