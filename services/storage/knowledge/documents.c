/* documents.c - The operations on documents. reader.c does the work that they queue. */
#include "common/api/page.h"
#include "common/knowledge/reading.h"
#include "common/sandbox/parse.h"
#include "common/settings.h"
#include "common/spare_disk.h"
#include "common/web/url.h"
#include "services/storage/knowledge/place.h"
#include "services/storage/knowledge/reader.h"
#include "services/storage/operations.h"

/* The team's enter everyone's prompts, so only admins change those. */
#define SELECT_DOCUMENTS                                                                           \
    "SELECT d.id, owner_id, scope, project_id, title, url, d.status, error, note, format,"         \
    " octet_length(content) AS size, cardinality(page_starts) AS pages, length, read_at,"          \
    " d.created_at, may_write_in(project_id, me.id) AND (scope <> 'team' OR me.role = 'admin')"    \
    "  AS may_change, d.id AS _cursor"                                                             \
    " FROM documents d JOIN users me ON may_read(scope, owner_id, project_id, me.id)"

#define TITLE_FIELD "title", FIELD_LINE, .max = 255, .about = "What citations call it."

static const Shape document_shape = {
    .name = "Document",
    .columns = "id title scope status error",
    .whole = true,
    .fields = FIELDS(
        ID_FIELD, OWNER_FIELD, PLACE_FIELDS,
        { "title", FIELD_TEXT, .about = "What citations call it." },
        { "url", FIELD_TEXT, .nullable = true, .about = "Where it is fetched from." },
        { "status", FIELD_TEXT, .choices = "queued fetching reading indexing ready failed",
          .about = "How far its reading has got." },
        { "error", FIELD_TEXT, .nullable = true, .about = "Why that failed." },
        { "note", FIELD_TEXT, .nullable = true, .about = "What part of it could not be read." },
        { "format", FIELD_TEXT, .nullable = true, .choices = PARSE_FORMATS,
          .about = "What it was read as." },
        { "size", FIELD_INTEGER, .nullable = true, .about = "Of the file, in bytes." },
        { "pages", FIELD_INTEGER, .nullable = true, .about = "Of a PDF." },
        { "length", FIELD_INTEGER, .nullable = true, .about = "Of its text, in characters." },
        { "may_change", FIELD_BOOLEAN, .about = "Whether you may change or delete it." },
        { "read_at", FIELD_TIME, .nullable = true, .about = "When its text was taken." },
        CREATED_FIELD),
};

static const Shape excerpt_shape = {
    .name = "Excerpt",
    .fields = FIELDS(
        { "page", FIELD_INTEGER, .nullable = true, .about = "Of a PDF, on which the text begins." },
        { "next", FIELD_INTEGER, .nullable = true, .about = "The `at` for what follows." },
        { "text", FIELD_TEXT, .about = "A form feed separates pages." }),
};

static json_t *fetch(Request *request, const char *id, GError **error)
{
    return db_query_record(request->db, SELECT_DOCUMENTS " WHERE me.id = $1 AND d.id = $2",
                           DB_ARGS(request->user.text, id), "document", error);
}

static json_t *get_document(Request *request, GError **error)
{
    return fetch(request, request->id.text, error);
}

static json_t *list_documents(Request *request, GError **error)
{
    return page_fetch(request,
                      SELECT_DOCUMENTS " WHERE me.id = $3 AND ($1::uuid IS NULL OR d.id < $1)"
                                       " ORDER BY d.id DESC LIMIT $2",
                      DB_ARGS(PAGE_VALUES(request), request->user.text), error);
}

static bool refuse_team(GError **error)
{
    return fail(
        error, APP_ERROR_FORBIDDEN,
        "Only an admin may add or change the team's documents. Use a project, or the wiki.");
}

static bool read_place(Request *request, Place *place, GError **error)
{
    return place_read(request, place, error) &&
           (!g_str_equal(place->scope, "team") || request->access == ACCESS_ADMIN ||
            refuse_team(error));
}

static json_t *add(Request *request, const char *title, const char *url, GError **error)
{
    Place place;
    if (!read_place(request, &place, error) || !spare_disk_check(error))
        return NULL;

    Id id = id_new();
    g_autoptr(GBytes) content = url ? g_bytes_new_static("", 0) : g_bytes_ref(request->upload);
    db_defer(request->db,
             "INSERT INTO documents (id, owner_id, scope, project_id, title, name, url, deadline,"
             " content) VALUES ($1, $2, $3, $4, btrim($5), btrim($5), $6, in_ms($7),"
             " nullif($8::bytea, '')) RETURNING id, owner_id",
             (DbArgs){ DB_VALUES(id.text, request->user.text, place.scope, place.project_id, title,
                                 url, DB_INT(settings.lease_ms)),
                       .blob = content },
             reading_announce);
    return fetch(request, id.text, error);
}

static json_t *upload_document(Request *request, GError **error)
{
    size_t size = g_bytes_get_size(request->upload);
    if (size == 0)
        return fail_null(error, APP_ERROR_INVALID, "The file is empty.");
    if (size > PARSE_MAX_FILE_BYTES)
        return fail_null(error, APP_ERROR_TOO_LARGE, "A document may be at most %d MiB.",
                         PARSE_MAX_FILE_MIB);
    return add(request, request_text(request, "name"), NULL, error);
}

static json_t *fetch_document(Request *request, GError **error)
{
    g_autoptr(GUri) url = url_parse(request_text(request, "url"), NULL, error);
    g_autofree char *address = url ? url_format(url) : NULL;
    return url ? add(request, request_text(request, "title") ?: address, address, error) : NULL;
}

static json_t *lock_to_change(Request *request, GError **error)
{
    json_auto_t *document = db_query_record(
        request->db, SELECT_DOCUMENTS " WHERE me.id = $1 AND d.id = $2 FOR UPDATE OF d",
        DB_ARGS(request->user.text, request->id.text), "document", error);
    if (!document || json_get_bool(document, "may_change"))
        return json_incref(document);
    if (json_has_text(document, "scope", "team"))
        refuse_team(error);
    else
        fail(error, APP_ERROR_FORBIDDEN, "You may only view this document's project.");
    return NULL;
}

static json_t *update_document(Request *request, GError **error)
{
    json_auto_t *document = lock_to_change(request, error);
    if (!document)
        return NULL;

    Place place = { json_get_text(document, "scope"), json_get_text(document, "project_id") };
    bool moves = request_text(request, "scope") || request_text(request, "project_id");
    if (moves && !json_has_text(document, "owner_id", request->user.text))
        return fail_null(error, APP_ERROR_FORBIDDEN, "Only whoever added a document may move it.");
    if (moves && !read_place(request, &place, error))
        return NULL;

    g_autoptr(PGresult) row = db_query(
        request->db,
        "UPDATE documents SET title = coalesce(btrim($2), title), scope = $3, project_id = $4"
        " WHERE id = $1 RETURNING id, owner_id, scope, project_id, title, text",
        DB_ARGS(request->id.text, request_text(request, "title"), place.scope, place.project_id),
        error);
    if (row && row_text(row, 0, "text"))
        reader_index(request->db, row, row_text(row, 0, "text"));
    return row ? get_document(request, error) : NULL;
}

static json_t *refresh_document(Request *request, GError **error)
{
    json_auto_t *document = lock_to_change(request, error);
    if (!document)
        return NULL;
    db_defer(request->db,
             "UPDATE documents SET status = 'queued', error = NULL, tries = 0, deadline = in_ms($2)"
             " WHERE id = $1 AND deadline IS NULL RETURNING id, owner_id",
             DB_ARGS(request->id.text, DB_INT(settings.lease_ms)), reading_announce);
    return get_document(request, error);
}

static json_t *delete_document(Request *request, GError **error)
{
    json_auto_t *document = lock_to_change(request, error);
    if (!document)
        return NULL;
    db_defer(request->db, "DELETE FROM documents WHERE id = $1", DB_ARGS(request->id.text), NULL);
    return json_null();
}

static json_t *read_text(Request *request, GError **error)
{
    return db_query_record(
        request->db,
        "SELECT width_bucket($3::integer, page_starts) AS page,"
        " CASE WHEN $3 + $4::integer < length THEN $3 + $4 END AS next,"
        " coalesce(substr(text, $3 + 1, $4), '') AS text"
        " FROM documents WHERE id = $2 AND may_read(scope, owner_id, project_id, $1)",
        DB_ARGS(request->user.text, request->id.text, DB_INT(json_get_int(request->input, "at")),
                DB_INT(json_get_int(request->input, "length"))),
        "document", error);
}

static json_t *download_document(Request *request, GError **error)
{
    g_autoptr(PGresult) row = db_query_one(
        request->db,
        "SELECT name, content FROM documents WHERE id = $2 AND content IS NOT NULL"
        " AND may_read(scope, owner_id, project_id, $1)",
        (DbArgs){ DB_VALUES(request->user.text, request->id.text), .raw_results = true }, "file",
        error);
    if (!row)
        return NULL;

    g_autoptr(GBytes) content = row_bytes(row, 0, "content");
    request_name_file(request, row_text(row, 0, "name"), false);
    request_answer(request, 200, "application/octet-stream", g_bytes_get_data(content, NULL),
                   g_bytes_get_size(content));
    return json_null();
}

const Operation document_operations[] = {
    { "POST", "/api/documents", "documents upload", ACCESS_MEMBER, upload_document,
      "Add a Markdown, text, HTML, PDF, DOCX or CSV file of up to 32 MiB, for agents to cite",
      .query = SHAPE({ "name", FIELD_LINE, .max = 255, .about = "The file's name." },
                     PLACE_INPUT_FIELDS),
      .upload = true, .output = &document_shape, .status = 201, .transaction = true },
    { "POST", "/api/documents/fetch", "documents fetch", ACCESS_MEMBER, fetch_document,
      "Add a public web page or file to the knowledge base, by its URL",
      .body = SHAPE({ "url", FIELD_LINE, .max = URL_MAX_BYTES, .about = "Its address." },
                    { TITLE_FIELD, .optional = true }, PLACE_INPUT_FIELDS),
      .output = &document_shape, .status = 201, .transaction = true, .tool = true },
    { "GET", "/api/documents", "documents list", ACCESS_VIEWER, list_documents,
      "List your documents, your projects' and the team's, newest first", .query = &page_query,
      .output = &document_shape, .list = true, .tool = true },
    { "GET", "/api/documents/{id}", "documents get", ACCESS_VIEWER, get_document,
      "Show a document, and how far its reading has got", .output = &document_shape },
    { "GET", "/api/documents/{id}/text", "documents read", ACCESS_VIEWER, read_text,
      "Show a document's text, as agents see it",
      .query = SHAPE({ "at", FIELD_INTEGER, .fallback = "0", .max = G_MAXINT / 2,
                       .about = "How many characters to skip." },
                     { "length", FIELD_INTEGER, .fallback = "20000", .min = 1,
                       .max = PARSE_MAX_TEXT_BYTES, .about = "The most characters to return." }),
      .output = &excerpt_shape },
    { "GET", "/api/documents/{id}/content", "documents download", ACCESS_VIEWER, download_document,
      "Download a document's original file", .media_type = "application/octet-stream" },
    { "PATCH", "/api/documents/{id}", "documents update", ACCESS_MEMBER, update_document,
      "Rename a document, or change who it is for",
      .body = SHAPE({ TITLE_FIELD }, PLACE_INPUT_FIELDS), .output = &document_shape,
      .transaction = true },
    { "POST", "/api/documents/{id}/refresh", "documents refresh", ACCESS_MEMBER, refresh_document,
      "Fetch and read a document again; its text stays until that succeeds",
      .output = &document_shape, .transaction = true },
    { "DELETE", "/api/documents/{id}", "documents delete", ACCESS_MEMBER, delete_document,
      "Delete a document", .transaction = true },
    { 0 },
};
