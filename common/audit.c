#include "common/audit.h"

enum { MAX_DETAIL_ITEMS = 50 };

static const char *or_null(const char *text)
{
    return text && *text ? text : NULL;
}

bool audit_add(Db *db, const AuditEntry *entry, GError **error)
{
    Id id = id_new();
    g_autofree char *details = entry->details ? json_format(entry->details) : NULL;
    return db_write(db,
                    "INSERT INTO audit_log (id, user_id, run_id, agent_id, action, subject_id,"
                    " outcome, details, address) VALUES ($1, $2, $3, (SELECT c.agent_id FROM runs r"
                    "  JOIN chats c ON c.id = r.chat_id WHERE r.id = $3), $4, $5, $6, $7, $8)",
                    DB_ARGS(id.text, or_null(entry->user_id), or_null(entry->run_id), entry->action,
                            or_null(entry->subject_id), entry->refused ? "refused" : "done",
                            details ?: "{}", or_null(entry->address)),
                    error);
}

/* Whether a value of this field says nothing that its writer might want to keep private. The
 * keys of a map are free text until a handler has accepted them. */
static bool is_plain(const Field *field, bool refused)
{
    if (field->map && refused)
        return false;
    switch (field->type) {
    case FIELD_ID:
    case FIELD_TIME:
    case FIELD_INTEGER:
    case FIELD_NUMBER:
    case FIELD_BOOLEAN:
        return true;
    default:
        return field->choices != NULL;
    }
}

static void add_details(json_t *details, const Shape *shape, const json_t *input, bool refused)
{
    for (const Field *field = shape ? shape->fields : NULL; field && field->name; field++) {
        json_t *value = json_object_get(input, field->name);
        bool is_shown = is_plain(field, refused) &&
                        json_array_size(value) + json_object_size(value) <= MAX_DETAIL_ITEMS;
        if (value)
            json_object_set_new(details, field->name,
                                is_shown ? json_incref(value) : json_string("…"));
    }
}

static bool enter(Request *request, const char *subject_id, bool refused, GError **error)
{
    json_auto_t *details = json_object();
    add_details(details, request->operation->query, request->input, refused);
    add_details(details, request->operation->body, request->input, refused);

    const AuditEntry entry = {
        .action = request->operation->name,
        .user_id = request->user.text,
        .run_id = request->run.text,
        .subject_id = subject_id,
        .details = details,
        .address = request->by_agent ? NULL : request_param(request, "REMOTE_ADDR"),
        .refused = refused,
    };
    request->audited = true;
    return audit_add(request->db, &entry, error);
}

static const char *path_id(const Request *request)
{
    return strchr(request->operation->path, '{') ? id_or_null(&request->id) : NULL;
}

static bool is_audited(const Operation *operation)
{
    if (operation->access == ACCESS_SIGNED) /* the sandbox has no database */
        return false;
    return operation->audit == AUDIT_ALWAYS ||
           (operation->audit == AUDIT_IF_WRITE && !g_str_equal(operation->method, "GET"));
}

bool audit_success(Request *request, const json_t *output, GError **error)
{
    if (request->audited || !is_audited(request->operation))
        return true;

    const char *made = json_get_text(output, "id");
    const char *subject_id = path_id(request) ?: made && g_uuid_string_is_valid(made) ? made : NULL;
    return enter(request, subject_id, false, error);
}

/* Only what concerns a known person is entered, or any stranger could fill the disk. */
void audit_refusal(Request *request, const GError *cause)
{
    g_autoptr(GError) error = NULL;
    bool is_refusal =
        error_is(cause, APP_ERROR_FORBIDDEN) || error_is(cause, APP_ERROR_UNAUTHENTICATED);
    if (is_refusal && request->user.text[0] && !enter(request, path_id(request), true, &error))
        g_warning("cannot audit a refusal: %s", error->message);
}
