/* guides.c - Help with setting a connector up: the platforms, each one's steps, and a check. */
#include "common/api/page.h"
#include "common/slots.h"
#include "services/connectors/api/connectors.h"
#include "services/connectors/api/operations.h"
#include "services/connectors/connection.h"
#include "services/connectors/platform.h"

/* A check holds a request thread while it waits, and webhooks need those. */
enum { MAX_CHECKS_AT_ONCE = 4 };

static const Shape platform_shape = {
    .name = "Platform",
    .columns = "kind label credentials",
    .fields = FIELDS(
        { "kind", FIELD_TEXT, .about = "What to give as a connector's kind." },
        { "label", FIELD_TEXT, .about = "Its name." },
        { "credentials", FIELD_RECORD, .list = true,
          .shape = SHAPE({ "name", FIELD_TEXT, .about = "Its key in `credentials`." },
                         { "about", FIELD_TEXT, .about = "What it is, and where to find it." },
                         { "required", FIELD_BOOLEAN, .about = "Whether it must be given." }) }),
};

static const Shape step_shape = {
    .name = "GuideStep",
    .fields = FIELDS({ "text", FIELD_TEXT, .about = "What to do." },
                     { "url", FIELD_TEXT, .optional = true, .about = "Where to do it." },
                     { "copy", FIELD_TEXT, .optional = true, .about = "What to paste there." }),
};

static const Shape finding_shape = {
    .name = "Finding",
    .fields = FIELDS(
        { "name", FIELD_TEXT, .about = "What was checked." },
        { "ok", FIELD_BOOLEAN, .about = "Whether it is right." },
        { "problem", FIELD_TEXT, .nullable = true, .about = "What is wrong, and what to do." }),
};

static json_t *describe(const Platform *platform)
{
    json_t *credentials = json_array();
    for (const Field *field = platform->credentials->fields; field->name; field++)
        json_array_append_new(credentials,
                              json_pack("{s:s, s:s, s:b}", "name", field->name, "about",
                                        field->about, "required", !field->optional));
    return json_pack("{s:s, s:s, s:o}", "kind", platform->kind, "label", platform->label,
                     "credentials", credentials);
}

static json_t *list_platforms(Request *request G_GNUC_UNUSED, GError **error G_GNUC_UNUSED)
{
    json_t *items = json_array();
    for (const Platform *const *platform = platforms; *platform; platform++)
        if ((*platform)->guide)
            json_array_append_new(items, describe(*platform));
    return page_whole(items);
}

static json_t *show_guide(Request *request, GError **error)
{
    g_autoptr(Bot) bot = connectors_load_managed(request, error);
    return bot ? page_whole(bot->platform->guide(bot)) : NULL;
}

static const char *find_agent_problem(const PGresult *rows)
{
    if (!row_bool(rows, 0, "has_agent"))
        return "Its agent was deleted or is no longer shared. Give it another.";
    if (!row_bool(rows, 0, "has_providers"))
        return "An agent that others chat with must use the team's providers.";
    return NULL;
}

static bool check_own_side(Request *request, bool may_connect, json_t *findings, GError **error)
{
    g_autoptr(PGresult) rows = db_query_one(
        request->db,
        "SELECT connector_lends(id, agent_id) OR connector_room(k) IS NOT NULL AS has_agent,"
        " problem, forged_at > now() - interval '10 minutes' AS is_forged,"
        " cardinality(allow_senders) > 0 OR EXISTS (SELECT FROM identities"
        "  WHERE connector_id = k.id AND user_id IS NOT NULL) AS has_senders, (SELECT every(is_trusted(p))"
        "  FROM agent_models m JOIN providers p ON p.id = m.provider_id WHERE m.agent_id = k.agent_id)"
        "  OR connector_room(k) IS NOT NULL OR (SELECT role <> 'admin' FROM users WHERE id = k.owner_id) AS has_providers"
        " FROM connectors k WHERE id = $1",
        DB_ARGS(request->id.text), "connector", error);
    if (!rows)
        return false;

    finding_add(findings, "Agent", find_agent_problem(rows));
    if (may_connect)
        finding_add(findings, "Connection", row_text(rows, 0, "problem"));
    if (row_bool(rows, 0, "is_forged"))
        finding_add(
            findings, "Signatures",
            "A webhook lately came with a wrong signature or a stale time. If it was the platform's, "
            "copy the secret again and check this server's clock.");
    finding_add(
        findings, "People",
        row_bool(rows, 0, "has_senders")
            ? NULL
            : "Nobody is let in yet. Send the bot a direct message, and enter its code under Chat "
              "accounts in Settings, or with `covey identities link --code CODE`.");
    return true;
}

static void check_platform(Request *request, Bot *bot, json_t *findings)
{
    if (!bot->credentials) {
        finding_add(findings, "Credentials", "Follow the steps, and enter the credentials.");
        return;
    }
    g_auto(Cancel) never = { 0 };
    g_autoptr(GError) cause = NULL;
    Session session = { .bot = bot, .db = request->db, .stop = &never };
    json_t *identity = connection_identify(&session, &cause);
    finding_add(findings, "Credentials", identity ? NULL : platform_error_text(cause));
    if (!identity)
        return;
    json_decref(bot->identity);
    bot->identity = identity;
    bot->platform->check(&session, findings);
}

static json_t *check_connector(Request *request, GError **error)
{
    static Slots checking = { .most = MAX_CHECKS_AT_ONCE };
    g_autoptr(Bot) bot = connectors_load_managed(request, error);
    if (!bot)
        return NULL;

    g_autoptr(Slot) slot = slot_take(&checking);
    if (!slot)
        return fail_null(error, APP_ERROR_TOO_MANY, "At most %d connectors can be checked at once.",
                         MAX_CHECKS_AT_ONCE);

    json_auto_t *findings = json_array();
    check_platform(request, bot, findings);
    /* Without credentials that work, the connection is neither right nor a second fault. */
    bool may_connect = json_get_bool(json_array_get(findings, 0), "ok");
    return check_own_side(request, may_connect, findings, error)
               ? page_whole(g_steal_pointer(&findings))
               : NULL;
}

const Operation guide_operations[] = {
    { "GET", "/api/platforms", "platforms list", ACCESS_VIEWER, list_platforms,
      "List the kinds of connector, with the credentials that each needs",
      .output = &platform_shape, .list = true },
    { "GET", "/api/connectors/{id}/guide", "connectors guide", ACCESS_VIEWER, show_guide,
      "List the steps that set a connector up on its platform", .output = &step_shape,
      .list = true },
    { "POST", "/api/connectors/{id}/check", "connectors check", ACCESS_MEMBER, check_connector,
      "Ask the platform, and name whatever is wrong", .output = &finding_shape, .list = true,
      .audit = AUDIT_NEVER },
    { 0 },
};
