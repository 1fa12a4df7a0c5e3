#include "common/memory/memory.h"

#include "common/search/index.h"
#include "common/secret.h"
#include "common/text.h"

#include <math.h>

enum { MAX_PINNED = 20 };

/* How much more a memory weighs: pinned, for each doubling of its saves, and for all of them. */
static const double pinned_gain = 0.3;
static const double doubling_gain = 0.1;
static const double most_saves_gain = 0.3;

#define RETURNING_MEMORY " RETURNING id, owner_id, scope, project_id, space, text, pinned, times"

char *memory_clean(const char *text, GError **error)
{
    g_autoptr(GString) clean = g_string_new(NULL);
    text_append_file(clean, text);
    g_strstrip(clean->str);
    if (text_is_blank(clean->str))
        return fail_null(error, APP_ERROR_INVALID, "text must not be blank.");
    if (g_utf8_strlen(clean->str, -1) > MAX_MEMORY_CHARS)
        return fail_null(error, APP_ERROR_INVALID,
                         "text must be at most %d characters. Save one fact at a time.",
                         MAX_MEMORY_CHARS);
    return g_strdup(clean->str);
}

char *memory_fingerprint(const char *text)
{
    g_autofree char *folded = g_utf8_casefold(text, -1);
    g_autofree char *normal = g_utf8_normalize(folded, -1, G_NORMALIZE_NFKC);
    g_autofree char *line = text_summary(normal, strlen(normal) + 1);
    if (g_str_has_suffix(line, ".") || g_str_has_suffix(line, "。"))
        *g_utf8_prev_char(line + strlen(line)) = '\0';
    return secret_hash(line);
}

static const char *scope_of(const MemoryPlace *place)
{
    return place->scope ?: place->project_id ? "project" : NULL;
}

static bool check_place(Db *db, const char *person_id, const MemoryPlace *place, GError **error)
{
    const char *scope = scope_of(place) ?: "private";
    if (g_str_equal(scope, "project") != (place->project_id != NULL))
        return fail(error, APP_ERROR_INVALID,
                    "project_id goes with the scope project, and with no other.");
    if (g_str_equal(scope, "private"))
        return true;

    g_autoptr(PGresult) rights = db_query_one(
        db, "SELECT may_remember($2, $1, $3, $1) AS may WHERE may_read($2, $1, $3, $1)",
        DB_ARGS(person_id, scope, place->project_id), "project", error);
    if (rights && !row_bool(rights, 0, "may"))
        return fail(error, APP_ERROR_FORBIDDEN,
                    place->project_id ? "This project is shared with you to view, not to take part."
                                      : "Only an admin may write the team's memories.");
    return rights != NULL;
}

static bool check_pins(Db *db, const char *space, GError **error)
{
    g_autoptr(PGresult) pins = db_query(
        db, "SELECT count(*) FROM memories WHERE space = $1 AND pinned", DB_ARGS(space), error);
    if (pins && row_int(pins, 0, "count") > MAX_PINNED)
        return fail(
            error, APP_ERROR_TOO_MANY,
            "At most %d memories can be pinned, since each goes into every chat. Unpin one.",
            MAX_PINNED);
    return pins != NULL;
}

/* Takes a row of RETURNING_MEMORY. */
static bool index_row(Db *db, const PGresult *row, GError **error)
{
    bool pinned = row_bool(row, 0, "pinned");
    double saves_gain = doubling_gain * log2((double)row_int(row, 0, "times"));
    const SearchEntry entry = {
        .kind = SEARCH_MEMORY,
        .subject_id = row_text(row, 0, "id"),
        .scope = row_text(row, 0, "scope"),
        .owner_id = row_text(row, 0, "owner_id"),
        .project_id = row_text(row, 0, "project_id"),
        .text = row_text(row, 0, "text"),
        .weight = 1 + MIN(saves_gain, most_saves_gain) + (pinned ? pinned_gain : 0),
        .fades = !pinned,
    };
    search_put(db, &entry);
    return !pinned || check_pins(db, row_text(row, 0, "space"), error);
}

bool memory_save(Db *db, const NewMemory *memory, SavedMemory *saved, GError **error)
{
    g_autofree char *text = memory_clean(memory->text, error);
    if (!text || !check_place(db, memory->owner_id, &memory->place, error))
        return false;

    const Id id = id_new();
    g_autofree char *fingerprint = memory_fingerprint(text);
    /* The newer wording is kept, in case its capitals are the point. */
    g_autoptr(PGresult) row = db_query(
        db,
        "INSERT INTO memories AS m (id, owner_id, scope, project_id, text, fingerprint, pinned,"
        " times, source, chat_id, run_id, after_outside_text)"
        " VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12)"
        " ON CONFLICT (space, fingerprint) DO UPDATE SET text = $5, pinned = m.pinned OR $7,"
        " after_outside_text = m.after_outside_text AND $12,"
        " times = m.times + $8, updated_at = now()" RETURNING_MEMORY,
        DB_ARGS(id.text, memory->owner_id, scope_of(&memory->place) ?: "private",
                memory->place.project_id, text, fingerprint, DB_BOOL(memory->pinned),
                DB_INT(MAX(memory->times, 1)), memory->source.kind, memory->source.chat_id,
                memory->source.run_id, DB_BOOL(memory->after_outside_text)),
        error);
    if (!row)
        return false;
    saved->id = id_from(row_text(row, 0, "id"));
    saved->is_new = g_str_equal(saved->id.text, id.text);
    return index_row(db, row, error);
}

/* Locks a memory that the person may write. What was proposed for it no longer fits, and may quote
 * words that they want gone. */
static bool take_for_change(Db *db, const char *person_id, const char *id, bool moves,
                            GError **error)
{
    g_autoptr(PGresult) row = db_query_one(
        db,
        "SELECT scope, owner_id = $1 AS is_own, may_remember(scope, owner_id, project_id, $1) AS may"
        " FROM memories WHERE id = $2 AND may_read(scope, owner_id, project_id, $1) FOR UPDATE",
        DB_ARGS(person_id, id), "memory", error);
    if (!row)
        return false;
    if (!row_bool(row, 0, "may"))
        return fail(error, APP_ERROR_FORBIDDEN, "Only %s may change that memory.",
                    g_str_equal(row_text(row, 0, "scope"), "team")
                        ? "an admin"
                        : "those who take part in its project");
    if (moves && !row_bool(row, 0, "is_own"))
        return fail(error, APP_ERROR_FORBIDDEN, "Only its author may change whom a memory is for.");
    db_defer(db, "DELETE FROM proposals WHERE owner_id = $1 AND $2 = ANY (replaces)",
             DB_ARGS(person_id, id), NULL);
    return true;
}

bool memory_change(Db *db, const char *person_id, const char *id, const MemoryChange *change,
                   GError **error)
{
    const char *scope = scope_of(&change->place);
    g_autofree char *text = change->text ? memory_clean(change->text, error) : NULL;
    if ((change->text && !text) || !take_for_change(db, person_id, id, scope != NULL, error) ||
        !check_place(db, person_id, &change->place, error))
        return false;

    g_autofree char *fingerprint = text ? memory_fingerprint(text) : NULL;
    /* People and agents judge a memory by its author, who is whoever last reworded it. */
    db_defer(db,
             "UPDATE memories SET owner_id = $2, source = 'person', chat_id = NULL, run_id = NULL"
             " WHERE id = $1 AND owner_id <> $2 AND fingerprint <> $3",
             DB_ARGS(id, person_id, fingerprint), NULL);
    g_autoptr(PGresult) row = db_query(
        db,
        "UPDATE memories SET text = coalesce($2, text), fingerprint = coalesce($3, fingerprint),"
        " after_outside_text = after_outside_text AND fingerprint = coalesce($3, fingerprint),"
        " pinned = coalesce($4, pinned), scope = coalesce($5, scope), updated_at = now(),"
        " project_id = CASE WHEN $5 IS NULL THEN project_id ELSE $6 END WHERE id = $1" RETURNING_MEMORY,
        DB_ARGS(id, text, fingerprint, change->pinned, scope, change->place.project_id), error);
    return row && index_row(db, row, error);
}

bool memory_forget(Db *db, const char *person_id, const char *id, GError **error)
{
    return take_for_change(db, person_id, id, false, error) &&
           db_write(db, "DELETE FROM memories WHERE id = $1", DB_ARGS(id), error);
}
