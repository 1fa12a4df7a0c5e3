#include "common/work/origin.h"

#include "common/chat/chain.h"
#include "common/outbox.h"

static Id read_id(const PGresult *rows, int row, const char *column)
{
    return id_from(row_text(rows, row, column) ?: "");
}

Origin origin_from_row(const PGresult *rows, int row)
{
    return (Origin){
        .person = read_id(rows, row, "owner_id"),
        .run = read_id(rows, row, "origin_run_id"),
        .parent = read_id(rows, row, "parent_id"),
        .root = read_id(rows, row, "root_id"),
        .mission = read_id(rows, row, "mission_id"),
        .conversation = read_id(rows, row, "conversation_id"),
        .identity = read_id(rows, row, "identity_id"),
        .project = read_id(rows, row, "project_id"),
        .shared = row_bool(rows, row, "shared"),
        .depth = (int)row_int(rows, row, "depth"),
    };
}

bool origin_find(Db *db, const char *person_id, const char *run_id, const char *what,
                 Origin *origin, GError **error)
{
    *origin = (Origin){ .person = id_from(person_id) };
    if (!*run_id)
        return true;

    g_autoptr(PGresult) run = db_query_one(
        db,
        "SELECT r.owner_id, r.chat_id, r.id AS origin_run_id, n.id AS parent_id,"
        " coalesce(n.root_id, r.id) AS root_id, r.mission_id, r.conversation_id, r.identity_id,"
        " c.project_id, c.shared, r.depth FROM runs r JOIN chats c ON c.id = r.chat_id"
        " LEFT JOIN nodes n ON n.run_id = r.id WHERE r.id = $2 AND r.owner_id = $1",
        DB_ARGS(person_id, run_id), "run", error);
    if (!run)
        return false;
    *origin = origin_from_row(run, 0);
    return chain_extend(db, run, what, &origin->depth, error);
}

bool origin_tell(Db *db, const Origin *origin, const char *text, const char *run_id, GError **error)
{
    const char *conversation_id = id_or_null(&origin->conversation);
    if (!conversation_id)
        return true;
    g_autoptr(PGresult) open = db_query(
        db,
        "SELECT FROM conversations v WHERE id = $1"
        " AND CASE WHEN is_group THEN may_act_as($2, $3) ELSE is_read_by(v, $3) END",
        DB_ARGS(conversation_id, id_or_null(&origin->identity), origin->person.text), error);
    if (PQntuples(open) > 0)
        outbox_add(db, &(NewDelivery){ conversation_id, "notice", text, .run_id = run_id });
    return open != NULL;
}
