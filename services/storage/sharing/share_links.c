/* share_links.c - The share_links table: links with which anyone can read a chat.
 *
 * A link shows what was said up to the moment it was made. Tool calls, their results, reasoning and
 * files stay out, since the chat may have been working among its owner's private things.
 */
#include "common/api/page.h"
#include "common/chat/run.h"
#include "common/secret.h"
#include "services/storage/operations.h"

#define LINK_COLUMNS "id, chat_id, title, expires_at, created_at"
#define CHAT_FIELD "chat_id", FIELD_ID, .about = "The chat that it shows."
#define LINK_FIELDS                                                                                \
    ID_FIELD, { CHAT_FIELD }, { "title", FIELD_TEXT, .about = "That chat's title at the time." },  \
        { "expires_at", FIELD_TIME, .nullable = true, .about = "When it stops working." },         \
        CREATED_FIELD

static const Shape link_input = {
    .fields =
        FIELDS({ CHAT_FIELD }, { "expires_in_days", FIELD_INTEGER, .optional = true, .min = 1,
                                 .max = 3650, .about = "By default, it works until revoked." }),
};

static const Shape link_shape = { .name = "ShareLink", .fields = FIELDS(LINK_FIELDS) };

static const Shape new_link_shape = {
    .name = "NewShareLink",
    .fields = FIELDS(LINK_FIELDS, { "link_path", FIELD_TEXT,
                                    .about = "Follows Covey's address. Shown only this once." }),
};

static const Shape open_input = {
    .fields = FIELDS({ "token", FIELD_SECRET, .max = 200, .about = "What follows # in the link." },
                     PAGE_FIELDS),
};

static const Shape said_shape = {
    .columns = "role text",
    .fields =
        FIELDS({ "role", FIELD_TEXT, .choices = "user assistant", .about = "Who wrote it." },
               { "origin", FIELD_TEXT, .nullable = true, .choices = RUN_OWN_ORIGINS,
                 .about = "What wrote a `user` message that no person did." },
               { "text", FIELD_TEXT, .about = "Markdown." },
               { "files", FIELD_INTEGER, .about = "How many files it had, which are left out." },
               CREATED_FIELD),
};

static const Shape snapshot_shape = {
    .name = "SharedChat",
    .fields = FIELDS(
        { "title", FIELD_TEXT, .about = "The chat's title." },
        { "shared_at", FIELD_TIME, .about = "Nothing later is shown." },
        { "items", FIELD_RECORD, .shape = &said_shape, .list = true, .about = "Oldest first." },
        { "next", FIELD_TEXT, .nullable = true, .about = "The next page's cursor." }),
};

static bool check_owner(Request *request, GError **error)
{
    g_autoptr(PGresult) rows = db_query_one(
        request->db,
        "SELECT owner_id = $1 AS is_own FROM chats c WHERE id = $2 AND may(c, $1, 'view') FOR KEY SHARE",
        DB_ARGS(request->user.text, request_text(request, "chat_id")), "chat", error);
    if (rows && !row_bool(rows, 0, "is_own"))
        return fail(error, APP_ERROR_FORBIDDEN, "Only a chat's owner may make a link to it.");
    return rows != NULL;
}

static json_t *create_link(Request *request, GError **error)
{
    if (!check_owner(request, error))
        return NULL;

    Id id = id_new();
    g_autofree char *token = secret_new_token("");
    g_autofree char *hash = secret_hash(token);
    json_t *link = db_query_record(
        request->db,
        "INSERT INTO share_links (id, owner_id, chat_id, version, title, hash, expires_at)"
        " SELECT $1, owner_id, id, version, title, $3, now() + nullif($4::integer, 0) * interval '1 day'"
        " FROM chats WHERE id = $2 RETURNING " LINK_COLUMNS,
        DB_ARGS(id.text, request_text(request, "chat_id"), hash,
                DB_INT(json_get_int(request->input, "expires_in_days"))),
        "chat", error);
    if (link)
        json_object_set_new(link, "link_path", json_sprintf("/shared#%s", token));
    return link;
}

static json_t *list_links(Request *request, GError **error)
{
    return page_fetch(
        request,
        "SELECT " LINK_COLUMNS ", id AS _cursor FROM share_links WHERE owner_id = $3"
        " AND chat_id = coalesce($4, chat_id) AND id > " SQL_AFTER_CURSOR " ORDER BY id LIMIT $2",
        DB_ARGS(PAGE_VALUES(request), request->user.text, request_text(request, "chat_id")), error);
}

static json_t *get_link(Request *request, GError **error)
{
    return db_query_record(
        request->db, "SELECT " LINK_COLUMNS " FROM share_links WHERE owner_id = $1 AND id = $2",
        DB_ARGS(request->user.text, request->id.text), "link", error);
}

static json_t *delete_link(Request *request, GError **error)
{
    return db_query_record(request->db,
                           "DELETE FROM share_links WHERE owner_id = $1 AND id = $2 RETURNING id",
                           DB_ARGS(request->user.text, request->id.text), "link", error);
}

/* A page ends once it passes 4 MiB. */
static const char said_sql[] =
    "SELECT role, origin, text, created_at, (SELECT count(*) FROM message_attachments WHERE message_id = m.id) AS files,"
    " turn || '_' || version AS _cursor, total >= 4194304 AS _fills_page FROM ("
    "  SELECT m.*, sum(octet_length(text)) OVER (ORDER BY turn, version ROWS UNBOUNDED PRECEDING) AS total"
    "  FROM messages m WHERE chat_id = $3 AND version <= $4 AND (turn, version) >"
    "   (coalesce(split_part($1, '_', 1)::bigint, 0), coalesce(split_part($1, '_', 2)::bigint, 0))"
    "  AND (role = 'user' OR (role = 'assistant' AND text <> ''))"
    "  AND (SELECT quiet OR (retried AND version <= $4) FROM runs WHERE chat_id = $3 AND turn = m.turn) IS NOT TRUE"
    "  ORDER BY turn, version LIMIT $2) m"
    " WHERE total - octet_length(text) < 4194304 ORDER BY turn, version";

static json_t *open_link(Request *request, GError **error)
{
    g_autofree char *hash = secret_hash(request_text(request, "token"));
    g_autoptr(PGresult) link = db_query_one(
        request->db,
        "SELECT l.title, l.created_at AS shared_at, l.chat_id AS _chat_id, l.version AS _version"
        " FROM share_links l JOIN users u ON u.id = l.owner_id WHERE l.hash = $1"
        " AND coalesce(l.expires_at, 'infinity') > now() AND u.deactivated_at IS NULL",
        DB_ARGS(hash), "link. It may have expired, or been revoked", error);
    if (!link)
        return NULL;

    json_t *page = page_fetch(
        request, said_sql,
        DB_ARGS(PAGE_VALUES(request), row_text(link, 0, "_chat_id"), row_text(link, 0, "_version")),
        error);
    if (page)
        json_object_update_new(page, row_json(link, 0));
    return page;
}

const Operation share_link_operations[] = {
    { "POST", "/api/share-links", "share-links create", ACCESS_MEMBER, create_link,
      "Make a link with which anyone can read a chat as it stands now", .body = &link_input,
      .output = &new_link_shape, .status = 201, .transaction = true },
    { "GET", "/api/share-links", "share-links list", ACCESS_VIEWER, list_links, "List your links",
      .query = SHAPE({ CHAT_FIELD, .optional = true }, PAGE_FIELDS), .output = &link_shape,
      .list = true },
    { "GET", "/api/share-links/{id}", "share-links get", ACCESS_VIEWER, get_link,
      "Show a link's record", .output = &link_shape },
    { "DELETE", "/api/share-links/{id}", "share-links delete", ACCESS_VIEWER, delete_link,
      "Revoke a link", .transaction = true },
    { "POST", "/api/share-links/open", "share-links open", ACCESS_PUBLIC, open_link,
      "Read the chat behind a link", .body = &open_input, .output = &snapshot_shape,
      .audit = AUDIT_NEVER },
    { 0 },
};
