# shellcheck shell=bash
# A container engine of the tests' own, for a machine that runs none. It leaves the machine's
# network alone and pulls nothing: its images are made from Debian's packages. Needs root.

readonly ENGINE_HOME=$ROOT/build/engine

# start_engine NETWORK OPTION... NETWORK is "shared" with the machine, or "apart" from it.
start_engine() {
    local unshared=(--mount --propagation slave)
    [[ $1 == shared ]] || unshared+=(--net)
    engine_sockets=$(mktemp --directory) # a checkout's path may be too long for a socket
    export DOCKER_HOST=unix://$engine_sockets/docker.sock
    mkdir -p "$ENGINE_HOME"
    echo '{}' >"$ENGINE_HOME/daemon.json"
    unshare "${unshared[@]}" sh -c "ip link set lo up && exec \"\$@\"" sh \
        setpriv --pdeathsig TERM dockerd --config-file="$ENGINE_HOME/daemon.json" \
        --data-root="$ENGINE_HOME/data" --exec-root="$engine_sockets" --pidfile="$engine_sockets/pid" \
        --host="$DOCKER_HOST" "${@:2}" >"$ENGINE_HOME/log" 2>&1 &
    engine_pid=$!
    until docker info &>/dev/null; do
        kill -0 "$engine_pid" 2>/dev/null || die "The engine did not start. See $ENGINE_HOME/log."
        sleep 0.5
    done
}

stop_engine() {
    [[ -n ${engine_pid:-} ]] || return 0
    kill "$engine_pid" 2>/dev/null || true
    wait "$engine_pid" || true
    rm -rf --one-file-system "$engine_sockets"
    engine_pid=''
}

# With the machine's way to Debian's and npm's packages, which may be a mirror.
make_base_image() {
    local tree=$ENGINE_HOME/base
    rm -rf --one-file-system "$tree"
    debootstrap --variant=minbase bookworm "$tree" >"$ENGINE_HOME/debootstrap.log"
    rm -f "$tree"/var/cache/apt/archives/*.deb
    apt-config dump Acquire | grep -iE 'proxy|check' >"$tree/etc/apt/apt.conf.d/machine" || true
    cp /etc/ssl/certs/ca-certificates.crt "$tree/etc/machine-ca.crt"
    printf '#!/bin/sh\nexit 101\n' | install /dev/stdin "$tree/usr/sbin/policy-rc.d"
    echo force-unsafe-io >"$tree/etc/dpkg/dpkg.cfg.d/unsafe-io"
    tar --directory "$tree" --create . | docker import \
        --change 'ENV NODE_EXTRA_CA_CERTS=/etc/machine-ca.crt' - "$DEBIAN_IMAGE"
    rm -rf --one-file-system "$tree"
}

make_stand_ins() {
    export DEBIAN_IMAGE=covey-test-debian
    export POSTGRES_IMAGE=covey-test-postgres REDIS_IMAGE=covey-test-redis
    docker image inspect "$DEBIAN_IMAGE" &>/dev/null || make_base_image
    local name
    for name in redis postgres; do
        docker build --quiet --network=host --target=$name --tag=covey-test-$name \
            "$ROOT/tests/compose/stand-ins"
    done
}
