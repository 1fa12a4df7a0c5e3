# shellcheck shell=bash
# nginx's ports, and its prefix folder, laid out as nginx/nginx.conf asks. Needs https.sh.

# The names of the settings that hold them.
port_settings() {
    if [[ -n ${COVEY_DOMAIN:-} ]]; then
        echo COVEY_HTTP_PORT COVEY_HTTPS_PORT
    else
        echo COVEY_PORT
    fi
}

port_is_taken() {
    die "Port ${!1} is already in use. Choose another with $1, or stop what holds it."
}

# explain_port_failure LOG dies if nginx's log tells of a port that it could not open.
explain_port_failure() {
    local setting
    for setting in $(port_settings); do
        [[ $1 != *":${!setting} failed (98:"* ]] || port_is_taken "$setting"
        [[ $1 != *":${!setting} failed (13:"* ]] ||
            bad_setting "Only root may open port ${!setting}. Start Covey as root, or set $setting."
    done
}

# Catches the usual clash at once. nginx would find any, but only after seconds of trying.
check_ports() {
    local setting listening
    [[ $COVEY_LISTEN == 127.0.0.1 || $COVEY_LISTEN == 0.0.0.0 ]] || return 0
    for setting in $(port_settings); do
        printf -v listening ' (0100007F|00000000):%04X 00000000:0000 0A ' "${!setting}"
        ! grep --quiet --extended-regexp "$listening" /proc/net/tcp || port_is_taken "$setting"
    done
}

# listen_on PORT PARAMETER...
listen_on() {
    local address
    for address in "$COVEY_LISTEN" ${LAUNCH_ALSO_LISTEN:+"$LAUNCH_ALSO_LISTEN"}; do
        echo "listen $address:$* backlog=4096;"
    done
}

# upstream NAME lists the copies of that service.
upstream() {
    local service
    echo "upstream $1 {"
    for service in "${SERVICES[@]}"; do
        # A dead copy refuses at once, so it costs nothing to try, and is used as soon as it is back.
        [[ ${service%-*} != "$1" ]] || echo "    server unix:$LAUNCH_SOCKETS/$service.sock max_fails=0;"
    done
    echo "}"
}

trust_proxies() {
    local range
    for range in "${TRUSTED_PROXIES[@]}"; do
        echo "set_real_ip_from $range;"
    done
    echo "geo \$realip_remote_addr \$is_from_proxy {"
    for range in "${TRUSTED_PROXIES[@]}"; do
        echo "    $range 1;"
    done
    echo "}"
}

# write_nginx_prefix PREFIX BUILD INTERNAL_ADDRESS CERTIFICATES, with the upstream blocks on
# standard input. The container's nginx uses this too, so it knows nothing of COVEY_HOME.
write_nginx_prefix() {
    mkdir -p "$1"
    cp "$(dirname "${BASH_SOURCE[0]}")"/../../nginx/*.conf "$1"
    ln -sfn "$2" "$1/build"
    cat >"$1/upstreams.conf"
    echo "listen $3 backlog=4096;" >"$1/listen-internal.conf"
    trust_proxies >"$1/proxies.conf"
    if [[ -n ${COVEY_DOMAIN:-} ]]; then
        write_https "$1" "$4"
    else
        listen_on "$COVEY_PORT" >"$1/listen.conf"
        : >"$1/redirect.conf"
    fi
}

prepare_nginx() {
    local prefix=$COVEY_HOME/run/nginx/prefix name
    if [[ -n ${COVEY_DOMAIN:-} ]]; then
        user_folder "$COVEY_HOME/certificates"
        shortcut LAUNCH_CERTIFICATES "$COVEY_HOME/certificates"
        [[ -z ${COVEY_ACME_CA:-} ]] || COVEY_ACME_CA=$(realpath -- "$COVEY_ACME_CA")
    fi
    for name in "${SERVICE_NAMES[@]}"; do
        upstream "$name"
    done | write_nginx_prefix "$prefix" "$LAUNCH_BUILD" "unix:$LAUNCH_SOCKETS/nginx.sock" \
        "${LAUNCH_CERTIFICATES:-}"
    user_folder "$prefix"
}
