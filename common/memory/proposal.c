#include "common/memory/proposal.h"

#include "common/notification.h"

enum { MAX_WAITING = 100 };

#define REVIEW_PAGE "/memory"

bool proposals_check_room(int64_t n_waiting, GError **error)
{
    return n_waiting < MAX_WAITING ||
           fail(error, APP_ERROR_TOO_MANY,
                "At most %d proposed memories may await review. Accept or reject some first.",
                MAX_WAITING);
}

/* Of two proposals at once, one waits, so that neither the count nor the notice is doubled. */
static bool make_room(Db *db, const char *owner_id, bool *is_told, GError **error)
{
    db_defer(db, "SELECT pg_advisory_xact_lock(hashtextextended('proposals ' || $1, 0))",
             DB_ARGS(owner_id), NULL);
    g_autoptr(PGresult) rows =
        db_query(db,
                 "SELECT count(*) AS waiting, EXISTS (SELECT FROM notifications"
                 "  WHERE owner_id = $1 AND NOT read AND path = $2) AS is_told"
                 " FROM proposals WHERE owner_id = $1 AND NOT rejected",
                 DB_ARGS(owner_id, REVIEW_PAGE), error);
    if (!rows)
        return false;
    *is_told = row_bool(rows, 0, "is_told");
    return proposals_check_room(row_int(rows, 0, "waiting"), error);
}

static const char insert_sql[] =
    "INSERT INTO proposals (id, owner_id, text, replaces, reason, source, chat_id, run_id, fingerprint)"
    " SELECT $1, $2, $3, ids, $6, $7, (SELECT id FROM chats WHERE id = $8), $9,"
    "  concat($10::text, ' ', md5(ids::text))"
    " FROM (SELECT array(SELECT DISTINCT json_array_elements_text($4)::uuid ORDER BY 1) AS ids) replaced"
    " WHERE cardinality(ids) = (SELECT count(*) FROM (SELECT FROM memories WHERE id = ANY (ids)"
    "  AND space = $2 AND NOT pinned AND updated_at <= $5 FOR SHARE) unchanged)"
    " AND (cardinality(ids) > 1 OR NOT EXISTS (SELECT FROM memories WHERE space = $2 AND fingerprint = $10"
    "  AND (ids = '{}' OR id = ids[1])))"
    " ON CONFLICT DO NOTHING RETURNING id";

bool proposal_add(Db *db, const NewProposal *proposal, bool *is_new, GError **error)
{
    g_autofree char *text = proposal->text ? memory_clean(proposal->text, error) : NULL;
    bool is_told = false;
    if ((proposal->text && !text) || !make_room(db, proposal->owner_id, &is_told, error))
        return false;

    const Id id = id_new();
    const MemorySource *source = &proposal->source;
    g_autofree char *fingerprint = text ? memory_fingerprint(text) : NULL;
    g_autofree char *replaces = proposal->replaces ? json_format(proposal->replaces) : NULL;
    g_autoptr(PGresult) added = db_query(db, insert_sql,
                                         DB_ARGS(id.text, proposal->owner_id, text, replaces,
                                                 proposal->as_of, proposal->reason, source->kind,
                                                 source->chat_id, source->run_id, fingerprint),
                                         error);
    *is_new = PQntuples(added) > 0;
    if (!*is_new || is_told)
        return added != NULL;
    return notification_add(db, proposal->owner_id, "Changes to your memory await your review.",
                            REVIEW_PAGE, error);
}

bool proposal_accept(Db *db, const char *owner_id, const char *id, GError **error)
{
    json_auto_t *proposal = db_query_record(
        db,
        "DELETE FROM proposals WHERE owner_id = $1 AND id = $2 AND NOT rejected"
        " RETURNING text, to_json(replaces) AS replaces, source, chat_id, run_id,"
        " (SELECT sum(times)::bigint FROM memories WHERE id = ANY (replaces)) AS times",
        DB_ARGS(owner_id, id), "proposal", error);
    if (!proposal)
        return false;

    const json_t *replaces = json_object_get(proposal, "replaces");
    for (size_t i = 0; i < json_array_size(replaces); i++)
        if (!memory_forget(db, owner_id, json_string_value(json_array_get(replaces, i)), error))
            return false;

    const NewMemory memory = {
        .owner_id = owner_id,
        .text = json_get_text(proposal, "text"),
        .times = json_get_int(proposal, "times"),
        .source = { json_get_text(proposal, "source"), json_get_text(proposal, "chat_id"),
                    json_get_text(proposal, "run_id") },
    };
    SavedMemory saved;
    return !memory.text || memory_save(db, &memory, &saved, error);
}

bool proposal_reject(Db *db, const char *owner_id, const char *id, GError **error)
{
    g_autoptr(PGresult) rows = db_query_one(
        db,
        "UPDATE proposals SET rejected = true, text = NULL, replaces = '{}', reason = NULL,"
        " chat_id = NULL, run_id = NULL WHERE owner_id = $1 AND id = $2 AND NOT rejected RETURNING id",
        DB_ARGS(owner_id, id), "proposal", error);
    return rows != NULL;
}
