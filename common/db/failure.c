#include "common/db/failure.h"

/* Constraints that ordinary input can break. Breaking any other is our bug. */
static const struct {
    const char *name;
    AppError code;
    const char *message;
} constraints[] = {
    { "users_email", APP_ERROR_CONFLICT, "Someone already has that email address." },
    { "users_erased", APP_ERROR_CONFLICT, "That person was erased. Invite them afresh." },
    { "provider_models_once", APP_ERROR_INVALID, "models lists the same id twice." },
    { "memories_once", APP_ERROR_CONFLICT, "Another memory already says that." },
    { "memories_project_id_fkey", APP_ERROR_NOT_FOUND, "No such project." },
    { "secrets_name", APP_ERROR_CONFLICT, "You already have a secret of that name." },
    { "mcp_servers_name", APP_ERROR_CONFLICT,
      "You already have a server or an extension of that name." },
    { "mcp_servers_team_name", APP_ERROR_CONFLICT,
      "The team already has a server or an extension of that name." },
    { "agents_name", APP_ERROR_CONFLICT, "You already have an agent of that name." },
    { "agents_team_name", APP_ERROR_CONFLICT, "The team already has an agent of that name." },
    { "agent_models_provider", APP_ERROR_CONFLICT,
      "An agent uses this provider. Give that agent another model first." },
    { "embedding_model_provider", APP_ERROR_CONFLICT,
      "Search by meaning uses this provider. Choose another embedding model, or none, first." },
    { "workflows_name", APP_ERROR_CONFLICT, "You already have a workflow of that name." },
    { "workflows_team_name", APP_ERROR_CONFLICT, "The team already has a workflow of that name." },
    { "backends_name", APP_ERROR_CONFLICT, "There is already a backend of that name." },
    { "projects_backend", APP_ERROR_CONFLICT,
      "A project was made on that backend just as it was being deleted. Try again." },
    { "missions_one_open", APP_ERROR_CONFLICT,
      "Its chat has another mission now. Cancel that first." },
    { "chats_agent_id_fkey", APP_ERROR_NOT_FOUND, "No such agent." },
    { "chats_parent_id_fkey", APP_ERROR_NOT_FOUND, "No such chat." },
    { "message_attachments_owned", APP_ERROR_NOT_FOUND, "No such attachment. Upload it again." },
};

/* SQLSTATE classes for a server in trouble, rather than a statement at fault: connection,
 * rollback, resources, operator, system; and the idle-in-transaction limit. */
static const char *const passing_states[] = { "08", "40", "53", "57", "58", "25P03" };

static bool is_passing(const char *state)
{
    for (size_t i = 0; i < G_N_ELEMENTS(passing_states); i++)
        if (g_str_has_prefix(state, passing_states[i]))
            return true;
    return false;
}

void failure_explain(const PGresult *result, GError **error)
{
    const char *broken = PQresultErrorField(result, PG_DIAG_CONSTRAINT_NAME);
    for (size_t i = 0; i < G_N_ELEMENTS(constraints); i++) {
        if (g_strcmp0(broken, constraints[i].name) == 0) {
            fail(error, constraints[i].code, "%s", constraints[i].message);
            return;
        }
    }

    /* Only the primary message: the detail quotes whole rows. */
    const char *state = PQresultErrorField(result, PG_DIAG_SQLSTATE);
    const char *cause = PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
    if (!state || is_passing(state))
        fail(error, APP_ERROR_UNAVAILABLE, "The database is unavailable (%s). Try again shortly.",
             cause ? cause : "connection lost");
    else if (g_str_has_prefix(state, "22"))
        fail(error, APP_ERROR_INVALID, "A value is malformed or out of range.");
    else if (g_str_equal(state, "54000")) /* a key that is too long for its index, most often */
        fail(error, APP_ERROR_INVALID, "A name or other value is too long to store.");
    else
        fail(error, APP_ERROR_INTERNAL, "PostgreSQL error %s: %s", state, cause);
}

bool failure_is_deadlock(const PGresult *result)
{
    return g_strcmp0(PQresultErrorField(result, PG_DIAG_SQLSTATE), "40P01") == 0;
}
