#include "services/connectors/approvals.h"

#include "common/audit.h"
#include "common/chat/approval.h"
#include "common/chat/approval_words.h"
#include "common/outbox.h"
#include "common/text.h"

/* Nobody should approve what they were not shown, and more than this is no longer read. */
enum { MAX_SHOWN_BYTES = 8000 };

static const struct {
    const char *word;
    const char *label;
    const char *outcome;
    Decision decision;
} choices[APPROVAL_BUTTONS] = {
    { "allow:", "Allow", "allowed me to", { .allow = true } },
    { "always:",
      "Always here",
      "allowed me, from now on in this chat, to",
      { .allow = true, .always = true } },
    { "refuse:", "Refuse", "refused to let me", { .allow = false } },
};

static PGresult *read_approval(Db *db, const char *id, GError **error)
{
    return db_query_one(
        db,
        "SELECT a.owner_id, a.tool, a.arguments, u.name, r.connector_id, EXISTS (SELECT FROM conversations v"
        "  WHERE v.id = r.conversation_id AND NOT v.is_group AND is_read_by(v, a.owner_id)) AS is_private"
        " FROM approvals a"
        " JOIN users u ON u.id = a.owner_id JOIN runs r ON r.id = a.run_id WHERE a.id = $1",
        DB_ARGS(g_uuid_string_is_valid(id) ? id : NULL), "request. Its chat may have been deleted",
        error);
}

/* With its backticks escaped, as JSON allows, it cannot end the block that it is shown in. */
static GString *format_arguments(const json_t *arguments)
{
    g_autofree char *indented = json_dumps(arguments, JSON_INDENT(2) | JSON_ENCODE_ANY);
    GString *text = g_string_new(indented);
    if (text->len <= MAX_SHOWN_BYTES)
        g_string_replace(text, "```", "``\\u0060", 0);
    return text;
}

static void append_action(GString *markdown, const PGresult *approval)
{
    g_autofree char *action = approval_action(row_text(approval, 0, "tool"));
    markdown_append_literal(markdown, action);
}

static void append_names(GString *markdown, json_t *names)
{
    const char *key = NULL;
    json_t *name = NULL;
    json_object_foreach (names, key, name) {
        g_autofree char *line = g_strdup_printf("%s is “%s”.", key, json_string_value(name));
        g_string_append(markdown, "\n\n");
        markdown_append_literal(markdown, line);
    }
}

bool approvals_describe(Db *db, const char *id, ApprovalMessage *message, GError **error)
{
    g_autoptr(PGresult) approval = read_approval(db, id, error);
    if (!approval)
        return false;

    json_auto_t *given = row_value(approval, 0, "arguments");
    /* Anyone in a group can have the model write an id, and would then read its name. */
    const char *reader =
        row_bool(approval, 0, "is_private") ? row_text(approval, 0, "owner_id") : NULL;
    json_auto_t *names = approval_names(db, reader, row_text(approval, 0, "tool"), given, error);
    if (!names)
        return false;

    g_autoptr(GString) arguments = format_arguments(given);
    message->markdown = g_string_new(NULL);
    markdown_append_literal(message->markdown, row_text(approval, 0, "name"));
    g_string_append(message->markdown, ", may I ");
    append_action(message->markdown, approval);
    g_string_append(message->markdown, "?\n\n");
    if (arguments->len > MAX_SHOWN_BYTES) {
        g_string_append(message->markdown,
                        "The details are too long to show here. Decide in Covey's inbox.");
        return true;
    }
    g_string_append_printf(message->markdown, "```json\n%s\n```", arguments->str);
    append_names(message->markdown, names);
    for (size_t i = 0; i < APPROVAL_BUTTONS; i++) {
        g_snprintf(message->values[i], sizeof message->values[i], "%s%s", choices[i].word, id);
        message->buttons[message->n_buttons++] = (Button){ choices[i].label, message->values[i] };
    }
    return true;
}

static void show_outcome(const Visit *visit, const PGresult *approval, const char *outcome)
{
    g_autoptr(GString) text = g_string_new(NULL);
    markdown_append_literal(text, row_text(approval, 0, "name"));
    g_string_append_printf(text, " %s ", outcome);
    append_action(text, approval);
    g_string_append_c(text, '.');

    const NewDelivery in_place_of_buttons = {
        .conversation_id = visit->conversation_id,
        .kind = "notice",
        .text = text->str,
        .replaces = json_get_text(visit->event, "message_id"),
    };
    if (json_object_get(visit->event, "context"))
        visit_reply(visit, "Noted.");
    outbox_add(visit->db, &in_place_of_buttons);
}

static bool decide(const Visit *visit, const char *id, size_t choice, GError **error)
{
    const char *user_id = visit->sender.user.text;
    g_autoptr(PGresult) approval = read_approval(visit->db, id, error);
    if (!approval)
        return false;
    if (!g_str_equal(row_text(approval, 0, "owner_id"), user_id) ||
        g_strcmp0(row_text(approval, 0, "connector_id"), visit->bot->id.text) != 0)
        return fail(error, APP_ERROR_FORBIDDEN, "Only the person who was asked can decide this.");

    const Decision *decision = &choices[choice].decision;
    json_auto_t *details = json_pack("{s:b, s:b, s:s}", "allow", decision->allow, "always",
                                     decision->always, "connector_id", visit->bot->id.text);
    const AuditEntry entry = { "approvals decide", user_id, .subject_id = id, .details = details };
    if (!approval_decide(visit->db, user_id, id, decision, error) ||
        !audit_add(visit->db, &entry, error))
        return false;
    show_outcome(visit, approval, choices[choice].outcome);
    return true;
}

bool approvals_press(Visit *visit, GError **error)
{
    const char *value = json_get_text(visit->event, "button");
    for (size_t i = 0; i < APPROVAL_BUTTONS; i++)
        if (g_str_has_prefix(value, choices[i].word))
            return decide(visit, value + strlen(choices[i].word), i, error);
    return fail(error, APP_ERROR_INVALID, "That button is not one of Covey's.");
}
