/* container.c - A covey-backend in a container that Covey starts, reached by HTTPS at its port. */
#include "common/backend/backend.h"
#include "common/backend/engine.h"
#include "common/embed.h"
#include "common/secret.h"
#include "common/settings.h"
#include "common/text.h"
#include "common/web/url.h"

#include <openssl/pem.h>

#define INNER_PORT G_STRINGIFY(BACKEND_PORT) "/tcp"
#define PROGRAM "/opt/covey/covey-backend"
#define PLAN_LABEL "covey.plan"
#define PEM_OF(what) ".*-----BEGIN [A-Z ]*" what "-----.+-----END .*"

enum { ENGINE_PORT = 2376, START_MS = 15 * 1000, POLL_MS = 100, CAUSE_CHARS = 400 };

EMBED(seccomp_profile, "deploy/container/seccomp.json");

G_DEFINE_AUTOPTR_CLEANUP_FUNC(EVP_PKEY, EVP_PKEY_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BIO, BIO_free)

/* Settings */

static bool is_socket(const json_t *values)
{
    return g_str_has_prefix(json_get_text(values, "url"), ENGINE_SOCKET_PREFIX);
}

/* Covey makes the container's TLS key, and so knows its fingerprint without asking anyone. */
static bool add_server_key(json_t *values, GError **error)
{
    g_autoptr(EVP_PKEY) key = EVP_EC_gen("P-256");
    g_autoptr(BIO) pem = BIO_new(BIO_s_mem());
    unsigned char *public_key = NULL;
    int n_public = key && PEM_write_bio_PrivateKey(pem, key, NULL, NULL, 0, NULL, NULL)
                       ? i2d_PUBKEY(key, &public_key)
                       : 0;
    if (n_public <= 0)
        return fail(error, APP_ERROR_INTERNAL, "OpenSSL made no key");

    unsigned char digest[SHA256_DIGEST_LENGTH];
    g_autofree char *encoded =
        g_base64_encode(SHA256(public_key, (size_t)n_public, digest), sizeof digest);
    OPENSSL_free(public_key);
    char *text = NULL;
    size_t length = (size_t)BIO_get_mem_data(pem, &text);
    json_object_set_new(values, "server_key", json_stringn(text, length));
    json_object_set_new(values, "fingerprint", json_sprintf("sha256//%s", encoded));
    return true;
}

static bool check_tls(json_t *values, GError **error)
{
    /* As DOCKER_HOST has it. */
    const char *url = json_get_text(values, "url");
    if (g_str_has_prefix(url, "tcp://"))
        json_object_set_new(values, "url", json_string(url + strlen("tcp://")));
    return backend_clean_url(values, ENGINE_PORT, error) &&
           backend_expect(values, "authority", PEM_OF("CERTIFICATE"),
                          "the text of the engine's ca.pem", error) &&
           backend_expect(values, "certificate", PEM_OF("CERTIFICATE"),
                          "the text of the client's cert.pem", error) &&
           backend_expect(values, "private_key", PEM_OF("PRIVATE KEY"),
                          "the text of the client's key.pem", error);
}

static bool prepare(json_t *values, GError **error)
{
    backend_default(values, "port", json_integer(BACKEND_PORT));
    backend_default(values, "image", json_string("covey-backend"));
    return backend_expect(values, "image", "[a-z0-9]+([._:/@-]{1,2}[A-Za-z0-9]+)*",
                          "an image's name, such as covey-backend", error) &&
           (is_socket(values) ? backend_expect(values, "url", ENGINE_SOCKET_PREFIX "/.{1,100}",
                                               "a socket's whole path, after unix://", error)
                              : check_tls(values, error)) &&
           add_server_key(values, error);
}

/* The engine */

static Engine engine_of(const Backend *backend)
{
    const json_t *values = backend->settings;
    return (Engine){
        .url = json_get_text(values, "url"),
        .trust.authority = json_get_text(values, "authority"),
        .trust.certificate = json_get_text(values, "certificate"),
        .trust.private_key = json_get_text(values, "private_key"),
    };
}

/* The engine's host, or NULL if that is this one. Caller frees. */
static char *far_host(const Backend *backend)
{
    if (is_socket(backend->settings))
        return NULL;
    g_autoptr(GUri) url =
        g_uri_parse(json_get_text(backend->settings, "url"), G_URI_FLAGS_NONE, NULL);
    return url_is_loopback(url) ? NULL : g_strdup(g_uri_get_host(url));
}

static bool check_engine(Engine *engine, bool is_local, GError **error)
{
    json_auto_t *info =
        engine_greet(engine, error) ? engine_call(engine, "GET", "/info", NULL, error) : NULL;
    if (!info)
        return false;
    if (!json_has_text(info, "OSType", "linux"))
        return fail(error, APP_ERROR_FORBIDDEN, "The engine does not run Linux containers.");
    if (is_local && !json_list_has(json_object_get(info, "SecurityOptions"), "name=rootless"))
        return fail(error, APP_ERROR_FORBIDDEN,
                    "That engine runs as root on Covey's own server, so whoever may call it owns "
                    "the server. Use a rootless engine, or one on another machine.");
    return true;
}

/* Returns its id, which changes when it is built again. Caller frees. */
static char *find_image(const Engine *engine, const char *name, GError **error)
{
    g_autofree char *path = g_strconcat("/images/", name, "/json", NULL);
    g_autoptr(GError) cause = NULL;
    json_auto_t *image = engine_call(engine, "GET", path, NULL, &cause);
    if (image)
        return g_strdup(json_get_text(image, "Id") ?: name);
    if (error_is(cause, APP_ERROR_NOT_FOUND))
        return fail_null(error, APP_ERROR_NOT_FOUND,
                         "The engine has no image named %s. Build it there, as the steps say.",
                         name);
    g_propagate_error(error, g_steal_pointer(&cause));
    return NULL;
}

/* The container */

/* Also its volume's. Caller frees. */
static char *name_of(const Backend *backend)
{
    return g_strconcat("covey-backend-", backend->id.text, NULL);
}

/* Names its keys, so that it waits for the very ones that it was planned with. Caller frees. */
static char *name_keys(const Backend *backend)
{
    g_autofree char *both = g_strconcat(json_get_text(backend->settings, "key"),
                                        json_get_text(backend->settings, "server_key"), NULL);
    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, both, -1);
}

static json_t *list_limits(void)
{
    g_auto(GStrv) variables = settings_list_limits();
    json_t *list = json_array();
    for (char **variable = variables; *variable; variable++)
        json_array_append_new(list, json_string(*variable));
    return list;
}

/* Confined as the sandbox is in docker-compose.yml; docs/deploy.md has the reasons. */
static json_t *plan_confinement(const Backend *backend, bool is_local)
{
    g_autofree char *name = name_of(backend);
    json_t *port = json_sprintf("%d", (int)json_get_int(backend->settings, "port"));
    return json_pack("{s:b, s:b, s:[s], s:[s, s, s+], s:[], s:[], s:{s:s},"
                     " s:[{s:s, s:s, s:s}], s:{s:[{s:s, s:o}]}, s:{s:s, s:{s:s}}}",
                     "Init", true, "ReadonlyRootfs", true, "CapDrop", "ALL", "SecurityOpt",
                     "no-new-privileges:true", "apparmor=unconfined", "seccomp=", seccomp_profile,
                     "MaskedPaths", "ReadonlyPaths", "Tmpfs", "/tmp", "size=16m,mode=1777",
                     "Mounts", "Type", "volume", "Source", name, "Target", "/var/lib/covey/folders",
                     "PortBindings", INNER_PORT, "HostIp", is_local ? "127.0.0.1" : "", "HostPort",
                     port, "LogConfig", "Type", "json-file", "Config", "max-size", "10m");
}

/* Its label is a digest of the rest, which tells whether a container is still as it should be.
 * With a terminal, its log is plain text. */
static json_t *plan_container(const Backend *backend, const char *image, bool is_local)
{
    g_autofree char *keys = name_keys(backend);
    json_t *command =
        json_pack("[s, s, s, s]", PROGRAM, "await-keys", keys, G_STRINGIFY(BACKEND_PORT));
    json_t *plan =
        json_pack("{s:s, s:o, s:s, s:b, s:o, s:{s:{}}, s:o}", "Image", image, "Cmd", command,
                  "User", "8470:8470", "Tty", true, "Env", list_limits(), "ExposedPorts",
                  INNER_PORT, "HostConfig", plan_confinement(backend, is_local));
    g_autofree char *text = json_format(plan);
    g_autofree char *digest = secret_hash(text);
    json_object_set_new(plan, "Labels", json_pack("{s:s}", PLAN_LABEL, digest));
    return plan;
}

static json_t *inspect(const Engine *engine, const char *name, GError **error)
{
    g_autofree char *path = g_strconcat("/containers/", name, "/json", NULL);
    return engine_call(engine, "GET", path, NULL, error);
}

/* Other copies of the services do the same at the same time, so it may have been done already. */
static bool ensure(const Engine *engine, const char *method, const char *path, const json_t *body,
                   GError **error)
{
    g_autoptr(GError) cause = NULL;
    json_auto_t *answer = engine_call(engine, method, path, body, &cause);
    if (answer || error_is(cause, APP_ERROR_CONFLICT) || error_is(cause, APP_ERROR_NOT_FOUND))
        return true;
    g_propagate_error(error, g_steal_pointer(&cause));
    return false;
}

static bool remove_container(const Engine *engine, const char *id, GError **error)
{
    g_autofree char *escaped = g_uri_escape_string(id, NULL, false);
    g_autofree char *path = g_strconcat("/containers/", escaped, "?force=true", NULL);
    return ensure(engine, "DELETE", path, NULL, error);
}

/* An outdated one is removed by its id, since another copy may have replaced it meanwhile. */
static bool start_container(const Engine *engine, const char *name, const json_t *plan,
                            GError **error)
{
    json_auto_t *found = inspect(engine, name, NULL);
    const json_t *labels = json_object_get(json_object_get(found, "Config"), "Labels");
    bool is_current = json_has_text(labels, PLAN_LABEL,
                                    json_get_text(json_object_get(plan, "Labels"), PLAN_LABEL));
    if (found && !is_current &&
        !remove_container(engine, json_get_text(found, "Id") ?: name, error))
        return false;

    g_autofree char *create = g_strconcat("/containers/create?name=", name, NULL);
    g_autofree char *start = g_strconcat("/containers/", name, "/start", NULL);
    return (is_current || ensure(engine, "POST", create, plan, error)) &&
           ensure(engine, "POST", start, NULL, error);
}

/* It makes none, since a service would go on using one that had this process's limits. */
static bool visit_container(const Engine *engine, const char *name, GError **error)
{
    g_autofree char *start = g_strconcat("/containers/", name, "/start", NULL);
    json_auto_t *answer = engine_call(engine, "POST", start, NULL, error);
    if (!answer)
        g_prefix_error(error, "Have Covey start its container, with `covey backends check`. ");
    return answer != NULL;
}

static bool check_running(const Engine *engine, const char *name, GError **error)
{
    json_auto_t *found = inspect(engine, name, NULL);
    if (!json_has_text(json_object_get(found, "State"), "Status", "exited"))
        return true;
    g_autofree char *path =
        g_strconcat("/containers/", name, "/logs?stdout=true&stderr=true&tail=3", NULL);
    g_autofree char *log = engine_get_text(engine, path, NULL);
    g_autofree char *cause = text_summary(log ?: "", CAUSE_CHARS);
    return fail(error, APP_ERROR_UPSTREAM, "The container stops as it starts. %s", cause);
}

/* `docker inspect` shows a container's variables, but not those of a command that is run in it. One
 * that has its keys already ignores these. */
static bool give_keys(const Backend *backend, const Engine *engine, const char *name,
                      GError **error)
{
    g_autofree char *keys = name_keys(backend);
    json_auto_t *command =
        json_pack("{s:[s, s, s], s:[s+, s+]}", "Cmd", PROGRAM, "take-keys", keys, "Env",
                  "COVEY_SANDBOX_KEY=", json_get_text(backend->settings, "key"),
                  "COVEY_BACKEND_TLS_KEY=", json_get_text(backend->settings, "server_key"));
    g_autofree char *create = g_strconcat("/containers/", name, "/exec", NULL);
    json_auto_t *made = engine_call(engine, "POST", create, command, error);
    if (!made)
        return false;
    g_autofree char *id = g_uri_escape_string(json_get_text(made, "Id") ?: "", NULL, false);
    g_autofree char *start = g_strconcat("/exec/", id, "/start", NULL);
    json_auto_t *detached = json_pack("{s:b}", "Detach", true);
    return ensure(engine, "POST", start, detached, error);
}

/* Another copy may still be starting the container, which until then takes no keys. */
static bool await_sandbox(const Backend *backend, const Engine *engine, const char *name,
                          const Way *way, GError **error)
{
    bool has_keys = false;
    for (int64_t deadline = time_after_ms(START_MS);; g_usleep(POLL_MS * G_TIME_SPAN_MILLISECOND)) {
        bool is_last = time_left_ms(deadline) <= 0;
        GError **last_error = is_last ? error : NULL;
        has_keys = has_keys || give_keys(backend, engine, name, last_error);
        g_autofree char *report =
            has_keys ? way_ask(way, "GET", "/sandbox/copy", last_error) : NULL;
        if (report || is_last || !check_running(engine, name, error))
            return report != NULL;
    }
}

static bool connect_to(const Backend *backend, Way *way, GError **error)
{
    Engine engine = engine_of(backend);
    g_autofree char *host = far_host(backend);
    g_autofree char *image =
        check_engine(&engine, !host, error)
            ? find_image(&engine, json_get_text(backend->settings, "image"), error)
            : NULL;
    if (!image)
        return false;

    way->url = g_uri_join(G_URI_FLAGS_NONE, "https", NULL, host ?: "127.0.0.1",
                          (int)json_get_int(backend->settings, "port"), "", NULL, NULL);
    way->pin = g_strdup(json_get_text(backend->settings, "fingerprint"));
    g_autofree char *name = name_of(backend);
    json_auto_t *plan = plan_container(backend, image, !host);
    return (backend->is_visited ? visit_container(&engine, name, error)
                                : start_container(&engine, name, plan, error)) &&
           await_sandbox(backend, &engine, name, way, error);
}

static bool stop(const Backend *backend, GError **error)
{
    Engine engine = engine_of(backend);
    g_autofree char *host = far_host(backend);
    g_autofree char *name = name_of(backend);
    return check_engine(&engine, !host, error) && remove_container(&engine, name, error);
}

const BackendKind backend_container = {
    .name = "container",
    .title = "Container",
    .about = "Covey starts a sandbox in a container, on a rootless or remote Docker engine.",
    .steps =
        (const BackendStep[]){
            { "Build the image on that engine, from a checkout of this version of Covey.",
              "docker build --file deploy/Dockerfile --target backend --tag covey-backend ." },
            { .text =
                  "For a rootless engine on this server, enter its socket as unix:///PATH. For a "
                  "remote one (dockerd --tlsverify), enter its address and the three PEM files." },
            { .text = "Let only this server reach the container's port on that machine." },
            { 0 },
        },
    .required = (const char *const[]){ "url", NULL },
    .optional =
        (const char *const[]){ "authority", "certificate", "private_key", "port", "image", NULL },
    .prepare = prepare,
    .connect = connect_to,
    .stop = stop,
};
