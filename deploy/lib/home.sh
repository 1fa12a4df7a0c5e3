# shellcheck shell=bash
# COVEY_HOME: who may use it, and what is in it.

readonly SYSTEM_USER=covey

# Sets HOME_LOCK, a descriptor that only the launcher keeps.
claim_home() {
    if ! mkdir -p "$COVEY_HOME" || [[ ! -w $COVEY_HOME ]]; then
        bad_setting "COVEY_HOME ($COVEY_HOME) is not a folder that you may write to."
    fi
    # run/ is emptied at each start, so it had better be ours.
    if [[ -e $COVEY_HOME/run && ! -d $COVEY_HOME/locks ]]; then
        bad_setting "COVEY_HOME ($COVEY_HOME) holds other files. Choose a folder of its own."
    fi
    if ((EUID != 0)) && [[ -e $COVEY_HOME/locks && ! -O $COVEY_HOME/locks ]]; then
        bad_setting "COVEY_HOME ($COVEY_HOME) belongs to another user. Start Covey as that user."
    fi

    exec {HOME_LOCK}<"$COVEY_HOME"
    flock --wait 0.5 "$HOME_LOCK" ||
        die "$COVEY_HOME is in use by another Covey. Stop that one, or choose another COVEY_HOME."
}

# Nothing but the supervisors runs as root.
choose_user() {
    LAUNCH_USER=$EUID
    if ((EUID == 0)); then
        if ! id "$SYSTEM_USER" &>/dev/null; then
            echo "Adding the system user \"$SYSTEM_USER\", so that Covey need not run as root."
            # This fails if a copy that starts beside us was first.
            useradd --system --user-group --home-dir /nonexistent --shell /usr/sbin/nologin \
                "$SYSTEM_USER" || id "$SYSTEM_USER" >/dev/null
        fi
        LAUNCH_USER=$(id --user "$SYSTEM_USER")
        LAUNCH_GROUP=$(id --group "$SYSTEM_USER")
        HOME=/nonexistent # libpq gives up on TLS when it may not look into ~/.postgresql
    fi
    export LAUNCH_USER LAUNCH_GROUP
    set_user_prefix
}

# Makes a folder, or takes over one restored from a backup, for the daemons' user.
user_folder() {
    mkdir -p "$1"
    if ((EUID == 0)) && [[ -O $1 || $(stat --format=%u "$1") != "$LAUNCH_USER" ]]; then
        chown --recursive --no-dereference "$LAUNCH_USER:$LAUNCH_GROUP" "$1"
    fi
}

# If the last launcher was killed, its daemons and their supervisors may not have ended yet.
clear_last_start() {
    local lock
    for lock in "$COVEY_HOME"/locks/*; do
        [[ ! -e $lock ]] || evict "${lock##*/}"
    done
    for lock in "$COVEY_HOME"/run/*/supervise/lock; do
        [[ ! -e $lock ]] || flock --wait 5 3 3<"$lock" || true
    done
    rm -rf "$COVEY_HOME/run"
}

prepare_home() {
    clear_last_start
    mkdir -p "$COVEY_HOME/locks" "$COVEY_HOME/run"
    user_folder "$COVEY_HOME/folders"
    user_folder "$COVEY_HOME/log"
    user_folder "$COVEY_HOME/run/sockets"
    # A folder elsewhere that is already there may hold others' files, so it keeps its owner.
    [[ -e $COVEY_BACKUPS && $COVEY_BACKUPS != "$COVEY_HOME"/* ]] || user_folder "$COVEY_BACKUPS"
    name_folders
}

name_folders() {
    shortcut LAUNCH_FOLDERS "$COVEY_HOME/folders"
    shortcut LAUNCH_BACKUPS "$COVEY_BACKUPS"
    shortcut LAUNCH_LOG "$COVEY_HOME/log"
    shortcut LAUNCH_SOCKETS "$COVEY_HOME/run/sockets"
    shortcut LAUNCH_BUILD "$LAUNCH_DEPLOY/../build"
    shortcut LAUNCH_BIN "$COVEY_BIN"
}

random_key() {
    od --read-bytes=32 --address-radix=n --format=x1 --output-duplicates /dev/urandom |
        tr --delete ' \n'
}

# Exports COVEY_MASTER_KEY_FILE, unless the settings give the key.
load_master_key() {
    ! has_setting COVEY_MASTER_KEY || return 0
    local file=$COVEY_HOME/master.key

    if [[ ! -e $file ]]; then
        [[ ! -e $COVEY_HOME/postgres ]] ||
            bad_setting "$file is missing, and the database's secrets are encrypted with it. \
Restore it, or set COVEY_MASTER_KEY. If it is lost for good, see docs/security.md."
        random_key >"$file.new"
        sync "$file.new"
        mv "$file.new" "$file"
        sync "$COVEY_HOME"
    fi
    export COVEY_MASTER_KEY_FILE=$file
}

load_sandbox_key() {
    ! has_setting COVEY_SANDBOX_KEY || return 0
    export COVEY_SANDBOX_KEY_FILE=$COVEY_HOME/run/sandbox.key
    random_key >"$COVEY_SANDBOX_KEY_FILE"
}

# What the services are told about the rest of this home.
set_service_settings() {
    has_setting REDIS_URL || export REDIS_URL=unix://$LAUNCH_SOCKETS/redis.sock
    export COVEY_INTERNAL_URL=unix:$LAUNCH_SOCKETS/nginx.sock
    export COVEY_SANDBOX_FOLDERS=$LAUNCH_FOLDERS COVEY_BACKUPS=$LAUNCH_BACKUPS
    COVEY_URL=$(public_address)
    export COVEY_URL
}
