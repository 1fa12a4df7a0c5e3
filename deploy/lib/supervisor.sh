# shellcheck shell=bash
# One runsv for each daemon, in run/NAME. It restarts the daemon and feeds its output to svlogd.
# The launcher takes runsvdir's place, which lets it stop the daemons in order.

declare -A supervisors=()

# In a session of its own, so that a signal to our process group reaches only the launcher. If
# the launcher is killed, the kernel tells runsv to stop.
start_supervisor() {
    env --default-signal setsid setpriv --pdeathsig TERM runsv "$COVEY_HOME/run/$1" \
        </dev/null {HOME_LOCK}<&- &
    supervisors[$1]=$!
}

start_all() {
    local daemon folder script
    for daemon in "${DAEMONS[@]}"; do
        folder=$COVEY_HOME/run/$daemon
        script=$LAUNCH_DEPLOY/daemons/$daemon
        [[ -e $script ]] || script=$LAUNCH_DEPLOY/daemons/service
        mkdir -p "$folder/log" "$folder/control"
        ln -s "$script" "$folder/run"
        ln -s "$LAUNCH_DEPLOY/daemons/finish" "$folder/finish"
        ln -s "$LAUNCH_DEPLOY/daemons/log" "$folder/log/run"
        script=$LAUNCH_DEPLOY/daemons/stop-$daemon
        [[ ! -e $script ]] || ln -s "$script" "$folder/control/t"
        start_supervisor "$daemon"
    done
}

is_supervised() {
    [[ -v supervisors[$1] ]] && kill -0 "${supervisors[$1]}" 2>/dev/null
}

# forget_ended NAME... drops the pids of ended supervisors, before they pass to strangers. It
# succeeds if any still runs.
forget_ended() {
    local daemon status=1
    for daemon; do
        if is_supervised "$daemon"; then status=0; else unset 'supervisors[$daemon]'; fi
    done
    return "$status"
}

restart_dead_supervisors() {
    local daemon
    for daemon in "${DAEMONS[@]}"; do
        is_supervised "$daemon" || start_supervisor "$daemon"
    done
}

# stop_together SECONDS NAME... asks each to stop, and kills what is left after that long.
#
# It keeps asking, because a process that is just starting can miss a signal. bash does so right
# after a fork, and a supervisor that had missed it would replace its killed daemon for ever.
stop_together() {
    local deadline=$((SECONDS + $1)) ask_at=0 daemon
    shift
    while forget_ended "$@"; do
        if ((SECONDS >= ask_at)); then
            ask_at=$((SECONDS + 3))
            for daemon; do
                ! is_supervised "$daemon" || kill -TERM "${supervisors[$daemon]}"
            done
        fi
        for daemon; do
            ((SECONDS < deadline)) || evict "$daemon"
        done
        sleep 0.02
    done
    for daemon; do
        evict "$daemon" # in case its supervisor was killed
    done
}

# The services go first: they need the others to finish their work.
stop_all() {
    trap '' INT TERM HUP PIPE
    trap - EXIT
    set +e
    local drain_ms=5000
    [[ ! ${COVEY_DRAIN_MS:-} =~ ^[1-9][0-9]{0,8}$ ]] || drain_ms=$COVEY_DRAIN_MS
    stop_together $((drain_ms / 1000 + 10)) "${SERVICES[@]}"
    stop_together 60 certificate nginx redis postgres
}

last_log_lines() {
    tail -n "$2" "$COVEY_HOME/log/$1/current" 2>/dev/null || true
}

# A service's line is JSON, of which a person needs only the message.
last_message() {
    last_log_lines "$1" 1 | jq --raw-input --raw-output '(fromjson | .message)? // .'
}
