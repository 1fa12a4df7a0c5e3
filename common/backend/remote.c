/* remote.c - A covey-backend that an admin runs on another host, reached by HTTPS. */
#include "common/backend/backend.h"
#include "common/secret.h"
#include "common/settings.h"

static bool prepare(json_t *values, GError **error)
{
    if (secret_equal(json_get_text(values, "key"), settings.sandbox_key))
        return fail(error, APP_ERROR_INVALID,
                    "key must not be this server's COVEY_SANDBOX_KEY, with which that host could "
                    "command the built-in sandbox.");
    return backend_clean_url(values, BACKEND_PORT, error) &&
           backend_expect(values, "key", "\\S{32,}", "the key that `covey-backend show` prints",
                          error) &&
           backend_expect(values, "fingerprint", "sha256//[A-Za-z0-9+/]{43}=",
                          "what `covey-backend show` prints, which begins with sha256//", error);
}

static bool connect_to(const Backend *backend, Way *way, GError **error G_GNUC_UNUSED)
{
    way->url = g_strdup(json_get_text(backend->settings, "url"));
    way->pin = g_strdup(json_get_text(backend->settings, "fingerprint"));
    return true;
}

const BackendKind backend_remote = {
    .name = "remote",
    .title = "Another host",
    .about = "A sandbox that you run on another machine, with limits of its own.",
    .steps =
        (const BackendStep[]){
            { "On that machine, in a checkout of this version of Covey:",
              "sudo make install-backend" },
            { "Start it, and let only this server reach its port " G_STRINGIFY(BACKEND_PORT) ".",
              "sudo systemctl enable --now covey-backend" },
            { "Enter the key and the fingerprint that this prints.",
              "sudo -Hu covey-backend covey-backend show" },
            { 0 },
        },
    .required = (const char *const[]){ "url", "key", "fingerprint", NULL },
    .optional = (const char *const[]){ NULL },
    .prepare = prepare,
    .connect = connect_to,
};
