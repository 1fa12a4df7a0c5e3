#include "common/api/scope.h"

#define CHAT_NOUNS "approvals attachments chats events grants messages openai runs"

/* What a chat client must see in order to start a chat. */
#define CHAT_READS "agents people projects tools"

/* Writing to these decides who can log in, act or listen, which would lead out of any scope, and
 * their audited reads hand over a whole account. */
#define IDENTITY_NOUNS                                                                             \
    "account connectors extensions identities mcp-servers sso subscriptions users webhooks"

static bool has_word(const char *words, const char *word)
{
    g_auto(GStrv) list = g_strsplit(words, " ", -1);
    return g_strv_contains((const char *const *)list, word);
}

static char *noun_of(const Operation *operation)
{
    return g_strndup(operation->name, strcspn(operation->name, " "));
}

bool scope_check(const char *scopes, const Operation *operation, GError **error)
{
    g_autofree char *noun = noun_of(operation);
    bool reads = g_str_equal(operation->method, "GET");
    if (has_word(IDENTITY_NOUNS, noun) && (!reads || operation->audit == AUDIT_ALWAYS))
        return fail(error, APP_ERROR_FORBIDDEN, "This needs a login, or a token without scopes.");

    bool is_chat = has_word(CHAT_NOUNS, noun) || (reads && has_word(CHAT_READS, noun));
    if (has_word(scopes, noun) || (reads && has_word(scopes, SCOPE_READ)) ||
        (is_chat && has_word(scopes, SCOPE_CHAT)) || g_str_equal(operation->name, "account show"))
        return true;
    return fail(error, APP_ERROR_FORBIDDEN,
                "This needs a token with the scope \"%s\", and yours has only: %s.",
                is_chat ? SCOPE_CHAT : noun, scopes);
}

bool scope_declare(const char *service, OperationTable table, GError **error)
{
    json_auto_t *nouns = json_object();
    for (; *table; table++) {
        for (const Operation *operation = *table; operation->method; operation++) {
            g_autofree char *noun = noun_of(operation);
            if (operation->access != ACCESS_PUBLIC)
                json_object_set_new(nouns, noun, json_true());
        }
    }
    g_autoptr(Db) db = db_new();
    g_autofree char *text = json_format(nouns);
    return db_exec(db,
                   "INSERT INTO scopes VALUES ($1, $2)"
                   " ON CONFLICT (service) DO UPDATE SET nouns = excluded.nouns",
                   DB_ARGS(service, text), error);
}

static void add_scope(json_t *list, const char *name, json_t *about)
{
    json_array_append_new(list, json_pack("{s:s, s:o}", "name", name, "about", about));
}

json_t *scope_list(Db *db, GError **error)
{
    g_autoptr(PGresult) rows =
        db_query(db, "SELECT DISTINCT json_object_keys(nouns) AS noun FROM scopes ORDER BY 1",
                 DB_NO_ARGS, error);
    if (!rows)
        return NULL;

    json_t *list = json_array();
    add_scope(list, SCOPE_READ, json_string("Read everything, and change nothing."));
    add_scope(list, SCOPE_CHAT, json_string("Talk to agents, through /v1 too."));
    for (int i = 0; i < PQntuples(rows); i++) {
        const char *noun = row_text(rows, i, "noun");
        const char *which = has_word(IDENTITY_NOUNS, noun) ? "The reading" : "All";
        add_scope(list, noun, json_sprintf("%s operations under \"%s\".", which, noun));
    }
    return list;
}
