# shellcheck shell=bash
# The private PostgreSQL cluster.

# Exports LAUNCH_PG_BIN: the version that made the cluster, or else the newest.
find_postgres() {
    local version='*' programs
    [[ ! -e $COVEY_HOME/postgres ]] || read -r version <"$COVEY_HOME/postgres/PG_VERSION"
    [[ $version =~ ^([0-9]+|\*)$ ]] || die "$COVEY_HOME/postgres/PG_VERSION is damaged."
    programs=$(compgen -G "/usr/lib/postgresql/$version/bin/initdb" | sort -V | tail -n 1) ||
        die "/usr/lib/postgresql/$version/bin is missing. Install it, or set DATABASE_URL."
    export LAUNCH_PG_BIN=${programs%/*}
}

# The cluster gets its name once it is whole and on disk, so an interrupted start leaves none.
create_cluster() {
    local draft=$COVEY_HOME/postgres.new
    rm -rf "$draft"
    user_folder "$draft"
    (
        shortcut PGDATA "$draft"
        cd /
        pg=(env -i "PGDATA=$PGDATA" "${AS_USER[@]}")
        # The socket's folder keeps other users out, so no password is needed.
        "${pg[@]}" "$LAUNCH_PG_BIN/initdb" --username=covey --auth-local=trust --auth-host=reject \
            --encoding=UTF8 --locale=C.UTF-8 --no-sync
        "${pg[@]}" "$LAUNCH_PG_BIN/postgres" --single -F -c exit_on_error=on \
            -c log_checkpoints=off postgres <<<'CREATE DATABASE covey STRATEGY file_copy'
        "${pg[@]}" "$LAUNCH_PG_BIN/initdb" --sync-only
    ) >/dev/null
    mv "$draft" "$COVEY_HOME/postgres"
    sync "$COVEY_HOME"
}

use_private_postgres() {
    export DATABASE_URL="postgresql://covey@/covey?host=$LAUNCH_SOCKETS&port=5432"
}

prepare_postgres() {
    local data=$COVEY_HOME/postgres
    find_postgres
    [[ -e $data ]] || create_cluster
    user_folder "$data"
    chmod 700 "$data"

    # No server is left (see evict), but after a reboot its pid may be some other process's.
    rm -f "$data/postmaster.pid" "$data/postgresql.conf"
    (cd "$data" && "${AS_USER[@]}" tee postgresql.conf) <"$LAUNCH_DEPLOY/postgresql.conf" >/dev/null

    # Room for each service's pool, and for a person with psql. The services check the setting.
    local pool=8
    [[ ! ${COVEY_DB_POOL:-} =~ ^[1-9][0-9]{0,3}$ ]] || pool=$COVEY_DB_POOL
    export LAUNCH_PG_CONNECTIONS=$((${#SERVICES[@]} * (pool + 4) + 20))
    use_private_postgres
}
