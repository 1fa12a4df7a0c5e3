# shellcheck shell=bash
# Who the daemons run as, and how one is started. Shared by the launcher and deploy/daemons/.

PATH=$PATH:/usr/sbin:/sbin

# Every process of a daemon inherits this descriptor, which holds a lock on locks/NAME.
readonly LOCK_FD=9

# Root may, and so may a service to which systemd has given the capability.
may_open_low_ports() {
    [[ $(</proc/$$/status) =~ CapPrm:[[:space:]]*([[:xdigit:]]+) ]] && ((16#${BASH_REMATCH[1]} & 1 << 10))
}

# Sets AS_USER, a prefix that runs a command as LAUNCH_USER with no capability (bubblewrap refuses
# to work with one), and AS_LISTENER, which passes on the right to open ports below 1024.
set_user_prefix() {
    AS_USER=(setpriv --no-new-privs)
    ((EUID != 0)) || AS_USER+=(--reuid "$LAUNCH_USER" --regid "$LAUNCH_GROUP" --clear-groups)
    AS_LISTENER=("${AS_USER[@]}")
    AS_USER+=(--inh-caps=-net_bind_service)
    ! may_open_low_ports || AS_LISTENER+=(--{inh,ambient}-caps=+net_bind_service)
}

# shortcut VARIABLE FOLDER exports a path to the folder through an inherited descriptor. Such a
# path is short enough for a socket, needs no quoting, and works for a user who may not enter the
# folder's parents, such as /root.
shortcut() {
    local descriptor
    exec {descriptor}<"$2"
    export "$1=/proc/self/fd/$descriptor"
}

# Kills what is left of a daemon. nginx's workers and busy PostgreSQL backends outlive a killed
# master, and would block its successor. The lock identifies them, where a saved pid could have
# passed to a stranger.
evict() {
    local lock=$COVEY_HOME/locks/$1
    until flock --nonblock 3 3>>"$lock"; do
        # Only their own user, with their capabilities, is sure of a look at their descriptors.
        "${AS_LISTENER[@]}" bash -s "$LOCK_FD" 3<"$lock" 9<&- <<'SCRIPT'
for descriptor in /proc/[0-9]*/fd/"$1"; do
    pid=${descriptor#/proc/}
    [[ ! $descriptor -ef /proc/self/fd/3 ]] || kill -KILL "${pid%%/*}" 2>/dev/null || true
done
SCRIPT
        sleep 0.02
    done
}

# How each script in deploy/daemons/ begins, in the folder where runsv starts it. Sets `name`.
begin_daemon() {
    name=${PWD##*/}
    exec 2>&1
    set_user_prefix
    evict "$name"
    exec 9<"$COVEY_HOME/locks/$name"
    flock "$LOCK_FD"
}

# Reads each setting that is given as NAME_FILE, since the daemons' user may have no right to.
read_setting_files() {
    local file name
    for file in $(compgen -e); do
        name=${file%_FILE}
        [[ $file =~ ^(COVEY_.*|DATABASE_URL|REDIS_URL)_FILE$ && -z ${!name:-} && -r ${!file} ]] || continue
        export "$name=$(<"${!file}")"
    done
}

# What a Covey service needs beyond the settings. Follows begin_daemon.
set_service_variables() {
    read_setting_files
    export COVEY_SOCKET=$LAUNCH_SOCKETS/$name.sock

    # For a sanitized build. GLib's own allocator would hide faults from it.
    export ASAN_OPTIONS=${ASAN_OPTIONS:-}:log_path=$LAUNCH_LOG/sanitizer.$name
    export UBSAN_OPTIONS=print_stacktrace=1:${UBSAN_OPTIONS:-}:log_path=$LAUNCH_LOG/sanitizer.$name
    export TSAN_OPTIONS=${TSAN_OPTIONS:-}:log_path=$LAUNCH_LOG/sanitizer.$name
    export G_SLICE=always-malloc
}
