# shellcheck shell=bash
# Root's way into a home that is another user's, such as the package's. That user could plant a link
# or a program anywhere in it, so root only opens the files that were named, and then becomes them.

# Sets WORDS to the command, with its files replaced by what the owner can read or write, and
# ARCHIVE to the file that a backup is to make.
open_named_files() {
    local word descriptor
    WORDS=("$1") ARCHIVE=
    shift
    while (($# > 0)); do
        word=$1
        shift
        case ${WORDS[0]}:$word in
        *:--passphrase-file=*) set -- --passphrase-file "${word#*=}" "$@" ;;
        *:--passphrase-file)
            [[ -r ${1:-} ]] || die "Cannot read the passphrase file ${1:-}."
            exec {descriptor}< <(cat -- "$1")
            chown "$LAUNCH_USER" "/proc/self/fd/$descriptor"
            WORDS+=("$word" "/proc/self/fd/$descriptor")
            shift
            ;;
        *:-*) WORDS+=("$word") ;;
        backup:*) ARCHIVE=$word WORDS+=(-) ;;
        restore:*)
            [[ ! -f $word ]] || { exec <"$word" && word=-; }
            WORDS+=("$word")
            ;;
        *) WORDS+=("$word") ;;
        esac
    done
}

# Like any backup, it gets its name once it is whole and on the disk.
receive_archive() {
    [[ ! -e $ARCHIVE ]] || die "$ARCHIVE is there already. Name a file that is not."
    PARTIAL=$(mktemp -- "$ARCHIVE.XXXXXX.partial")
    trap 'rm -f -- "$PARTIAL"' EXIT
    run_attended "$@" >"$PARTIAL"
    sync -- "$PARTIAL"
    mv --no-clobber --no-target-directory -- "$PARTIAL" "$ARCHIVE"
    realpath -- "$ARCHIVE"
}

# Runs this script again as the home's owner, and exits.
become_owner() {
    read -r LAUNCH_USER LAUNCH_GROUP < <(stat --format='%u %g' "$COVEY_HOME")
    export LAUNCH_USER LAUNCH_GROUP
    set_user_prefix
    open_named_files "$@"
    # With the right to low ports, which the launcher has, or its settings would be unreadable.
    local again=(env --chdir=/ HOME=/nonexistent "${AS_LISTENER[@]}" --pdeathsig TERM
        "$LAUNCH_DEPLOY/operate" "${WORDS[@]}")
    [[ -n $ARCHIVE ]] || exec "${again[@]}"
    receive_archive "${again[@]}"
    exit
}
