#include "services/chat/git/credentials.h"

#include "common/api/page.h"
#include "common/secret.h"
#include "services/chat/git/address.h"
#include "services/chat/operations.h"

enum { MAX_CREDENTIALS = 100 };

#define CREDENTIAL_COLUMNS "id, url, username, created_at"

#define URL_FIELD                                                                                  \
    "url", FIELD_LINE,                                                                             \
        .about = "Where it may be sent: a repository, a group or a whole host, such as "           \
                 "https://github.com/acme/shop."
#define USERNAME_FIELD                                                                             \
    "username", FIELD_LINE, .max = 200, .about = "Most hosts take any with a token."

static const Shape credential_shape = {
    .name = "GitCredential",
    .columns = "id url username",
    .fields = FIELDS(ID_FIELD, { URL_FIELD }, { USERNAME_FIELD }, CREATED_FIELD),
};

static const Shape credential_input = {
    .fields = FIELDS(
        { URL_FIELD, .max = 500 }, { USERNAME_FIELD, .fallback = "\"git\"" },
        { "token", FIELD_SECRET, .max = 4000,
          .about = "An access token or password. Stored encrypted, and never shown again." }),
};

static char *make_authorization(const PGresult *rows, int row, GError **error)
{
    g_autofree char *token =
        secret_open(row_text(rows, row, "sealed_token"), row_text(rows, row, "id"));
    if (!token)
        return fail_null(error, APP_ERROR_CONFLICT,
                         "Your git credential for %s cannot be read. Store it again.",
                         row_text(rows, row, "url"));
    g_autofree char *pair = g_strjoin(":", row_text(rows, row, "username"), token, NULL);
    g_autofree char *encoded = g_base64_encode((const guchar *)pair, strlen(pair));
    return g_strconcat("Basic ", encoded, NULL);
}

void git_credential_clear(GitCredential *credential)
{
    g_free(credential->authorization);
}

bool git_credential_find(Db *db, const char *person_id, const char *url, GitCredential *found,
                         GError **error)
{
    g_autoptr(PGresult) rows =
        db_query(db,
                 "SELECT id, url, username, sealed_token FROM git_credentials"
                 " WHERE owner_id = $1 ORDER BY length(url) DESC",
                 DB_ARGS(person_id), error);
    for (int row = 0; row < PQntuples(rows); row++) {
        const char *scope = row_text(rows, row, "url");
        if (git_address_covers(scope, url)) {
            found->id = id_from(row_text(rows, row, "id"));
            found->is_broad = !git_address_is_same(scope, url);
            found->authorization = make_authorization(rows, row, error);
            return found->authorization != NULL;
        }
    }
    return rows != NULL;
}

/* One for the same address is replaced, which is how a token is renewed. */
static json_t *create_credential(Request *request, GError **error)
{
    /* Pasted values bring white space with them. */
    g_autofree char *token = g_strstrip(g_strdup(request_text(request, "token")));
    const char *username = request_text(request, "username");
    if (!*token)
        return fail_null(error, APP_ERROR_INVALID, "token must not be blank.");
    if (strchr(username, ':'))
        return fail_null(error, APP_ERROR_INVALID, "username cannot hold a colon.");
    g_autofree char *url = git_address_clean(request_text(request, "url"), error);
    if (!url)
        return NULL;

    Id id = id_new();
    g_autofree char *sealed = secret_seal(token, id.text);
    g_autoptr(PGresult) rows = db_query(
        request->db,
        "INSERT INTO git_credentials (id, owner_id, url, username, sealed_token)"
        " SELECT $1, $2, $3, btrim($4), $5"
        " WHERE (SELECT count(*) FROM git_credentials WHERE owner_id = $2 AND url <> $3) < $6"
        " ON CONFLICT (owner_id, url) DO UPDATE SET id = excluded.id, username = excluded.username,"
        " sealed_token = excluded.sealed_token, created_at = now() RETURNING " CREDENTIAL_COLUMNS,
        DB_ARGS(id.text, request->user.text, url, username, sealed, DB_INT(MAX_CREDENTIALS)),
        error);
    if (rows && PQntuples(rows) == 0)
        return fail_null(error, APP_ERROR_TOO_MANY,
                         "You may keep %d git credentials. Remove one first.", MAX_CREDENTIALS);
    return rows ? row_json(rows, 0) : NULL;
}

static json_t *list_credentials(Request *request, GError **error)
{
    return page_fetch(request,
                      "SELECT " CREDENTIAL_COLUMNS ", id AS _cursor FROM git_credentials"
                      " WHERE owner_id = $3 AND id > " SQL_AFTER_CURSOR " ORDER BY id LIMIT $2",
                      DB_ARGS(PAGE_VALUES(request), request->user.text), error);
}

static json_t *get_credential(Request *request, GError **error)
{
    return db_query_record(request->db,
                           "SELECT " CREDENTIAL_COLUMNS
                           " FROM git_credentials WHERE owner_id = $1 AND id = $2",
                           DB_ARGS(request->user.text, request->id.text), "git credential", error);
}

static json_t *delete_credential(Request *request, GError **error)
{
    return db_query_record(
        request->db, "DELETE FROM git_credentials WHERE owner_id = $1 AND id = $2 RETURNING id",
        DB_ARGS(request->user.text, request->id.text), "git credential", error);
}

const Operation git_credential_operations[] = {
    { "POST", "/api/git-credentials", "git-credentials create", ACCESS_MEMBER, create_credential,
      "Store or replace a git credential, which no agent can read", .body = &credential_input,
      .output = &credential_shape, .status = 201 },
    { "GET", "/api/git-credentials", "git-credentials list", ACCESS_VIEWER, list_credentials,
      "List your git credentials", .query = &page_query, .output = &credential_shape,
      .list = true },
    { "GET", "/api/git-credentials/{id}", "git-credentials get", ACCESS_VIEWER, get_credential,
      "Show where a git credential may be sent", .output = &credential_shape },
    { "DELETE", "/api/git-credentials/{id}", "git-credentials delete", ACCESS_MEMBER,
      delete_credential, .summary = "Remove a git credential" },
    { 0 },
};
