# shellcheck shell=bash
# The settings file of an installed Covey. A checkout has none.

# read_assignments FILE adds its NAME=VALUE lines to the array `installed`. The file is never run:
# a value is taken as it stands, less one pair of quotes around it.
read_assignments() {
    local line value number=0
    local assignment='^[[:space:]]*(export[[:space:]]+)?([A-Z][A-Z0-9_]*|[a-z]+_proxy)[[:space:]]*=[[:space:]]*(.*[^[:space:]])?[[:space:]]*$'
    while IFS= read -r line || [[ -n $line ]]; do
        ((++number > 1)) || line=${line#$'\xef\xbb\xbf'}
        [[ ! $line =~ ^[[:space:]]*(#|$) ]] || continue
        [[ $line =~ $assignment ]] || bad_setting "Line $number of $1 is not NAME=VALUE."
        value=${BASH_REMATCH[3]}
        if [[ $value == \"*\" || $value == \'*\' ]]; then
            value=${value:1:-1}
        elif [[ $value == *[[:blank:]]#* ]]; then
            bad_setting "Line $number of $1 has a # after its value. Give the comment a line of its \
own, or put the value in quotes."
        fi
        [[ -z $value ]] || installed[${BASH_REMATCH[2]}]=$value
    done <"$1"
}

# Exports each setting that the environment does not have already.
load_installed_settings() {
    local record=$LAUNCH_DEPLOY/../installation file name
    local -A installed=()
    [[ -e $record ]] || return 0
    read_assignments "$record"
    file=${installed[LAUNCH_SETTINGS]}
    [[ ! -r $file ]] || read_assignments "$file"

    # Another home is another Covey, which must not get this one's database or domain.
    local home=${installed[COVEY_HOME]:-}
    [[ -z $home || -z ${COVEY_HOME:-} || $COVEY_HOME == "$home" || $COVEY_HOME -ef $home ]] || return 0
    [[ -r $file || ! -e $file ]] || bad_setting "Only root may read $file. Run this with sudo."

    for name in "${!installed[@]}"; do
        [[ -n ${!name:-} ]] || export "$name=${installed[$name]}"
    done
}
