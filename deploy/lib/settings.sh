# shellcheck shell=bash
# The launcher's own settings. The services read theirs from the environment that they inherit.

readonly EX_CONFIG=78
readonly SERVICE_NAMES=(storage scheduler missions connectors chat sandbox)

die() {
    echo "Covey cannot start: $1" >&2
    exit "${2:-1}"
}

bad_setting() {
    die "$1" "$EX_CONFIG"
}

# Whether it is given, by itself or as a file.
has_setting() {
    local file=$1_FILE
    [[ -n ${!1:-}${!file:-} ]]
}

# check_number NAME LARGEST
check_number() {
    if [[ ! ${!1} =~ ^[1-9][0-9]{0,8}$ ]] || ((${!1} > $2)); then
        bad_setting "$1 must be a number from 1 to $2, not \"${!1}\"."
    fi
}

# Leaves COVEY_LISTEN as it is written before a port.
check_listen() {
    local bare=${COVEY_LISTEN#[}
    bare=${bare%]}
    if [[ $bare == localhost ]]; then
        COVEY_LISTEN=127.0.0.1
    elif [[ $bare =~ ^[[:xdigit:]]*:[[:xdigit:]]*:[[:xdigit:]:.]*$ ]]; then
        COVEY_LISTEN=[$bare]
    elif [[ ! $COVEY_LISTEN =~ ^[0-9]{1,3}(\.[0-9]{1,3}){3}$ ]]; then
        bad_setting "COVEY_LISTEN must be an IP address such as 0.0.0.0, not \"$COVEY_LISTEN\"."
    fi
}

# Sets TRUSTED_PROXIES. nginx would take anything else for a host's name, and look it up.
check_proxies() {
    local range octet='(25[0-5]|2[0-4][0-9]|1[0-9]{2}|[1-9]?[0-9])'
    local ipv4="($octet\.){3}$octet(/(3[0-2]|[12]?[0-9]))?"
    local group='[[:xdigit:]]{1,4}'
    local groups="($group(:$group){0,6})?"
    local ipv6="($group(:$group){7}|$groups::$groups)(/(12[0-8]|1[01][0-9]|[1-9]?[0-9]))?"
    IFS=$', \t\r\n' read -r -d '' -a TRUSTED_PROXIES <<<"${COVEY_TRUSTED_PROXIES:-}" || true
    for range in "${TRUSTED_PROXIES[@]}"; do
        [[ $range =~ ^($ipv4|$ipv6)$ ]] || bad_setting \
            "COVEY_TRUSTED_PROXIES must list addresses or ranges such as 172.16.0.0/12, not \"$range\"."
    done
}

# What nginx needs, with or without a COVEY_HOME.
read_nginx_settings() {
    : "${COVEY_PORT:=8470}" "${COVEY_LISTEN:=127.0.0.1}"
    check_number COVEY_PORT 65535
    check_listen
    check_proxies
}

read_settings() {
    : "${COVEY_HOME:=${XDG_DATA_HOME:-$HOME/.local/share}/covey}"
    : "${COVEY_BIN:=${LAUNCH_DEPLOY%/*}/build/bin}"
    read_nginx_settings

    COVEY_HOME=${COVEY_HOME/#\~\//~/} # not every shell expands it in `make run COVEY_HOME=~/x`
    COVEY_HOME=$(realpath --canonicalize-missing -- "$COVEY_HOME")
    COVEY_BACKUPS=$(realpath --canonicalize-missing -- "${COVEY_BACKUPS:-$COVEY_HOME/backups}")
    export COVEY_HOME COVEY_PORT
}

# Sets SERVICES to the names of the copies to run. Those that are often several always have a number.
list_services() {
    local name copy copies
    SERVICES=()
    for name in "${SERVICE_NAMES[@]}"; do
        [[ -x $COVEY_BIN/covey-$name ]] || die "$COVEY_BIN/covey-$name is missing. Run make."
        copies=COVEY_${name^^}_COPIES
        [[ -n ${!copies:-} && $name != sandbox ]] || printf -v "$copies" 1
        check_number "$copies" 64
        for ((copy = 1; copy <= ${!copies}; copy++)); do
            if ((copy > 1)) || [[ $name == chat || $name == connectors ]]; then
                SERVICES+=("$name-$copy")
            else
                SERVICES+=("$name")
            fi
        done
    done
}

public_address() {
    case $COVEY_LISTEN in
    0.0.0.0) echo "http://127.0.0.1:$COVEY_PORT" ;;
    '[::]') echo "http://[::1]:$COVEY_PORT" ;;
    *) echo "http://$COVEY_LISTEN:$COVEY_PORT" ;;
    esac
}
