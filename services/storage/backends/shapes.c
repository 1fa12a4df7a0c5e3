#include "services/storage/backends/shapes.h"

enum { MAX_PEM_CHARS = 20000 };

#define NAME_FIELD "name", FIELD_LINE, .max = 100, .about = "What people choose it by."
#define KIND_FIELD                                                                                 \
    "kind", FIELD_TEXT, .choices = "remote ssh container", .about = "How Covey reaches it."
#define OPEN_TO_FIELD                                                                              \
    "open_to", FIELD_TEXT, .choices = "everyone admins nobody",                                    \
                           .about = "Who may make new projects on it."

#define SETTING(name, type, limit, text)                                                           \
    {                                                                                              \
        name, type, .optional = true, .max = (limit), .about = (text)                              \
    }
#define PLAIN_SETTINGS                                                                             \
    SETTING("url", FIELD_LINE, 500, "Of the other host, or of the container engine."),             \
        SETTING("fingerprint", FIELD_LINE, 100, "Of the other host's TLS key: sha256//…"),         \
        SETTING("host", FIELD_LINE, 255, "The name or IP address to log in to."),                  \
        SETTING("host_key", FIELD_TEXT, 5000, "That host's public SSH key: ssh-ed25519 AAAA…"),    \
        { "port",   FIELD_INTEGER, .optional = true,                                               \
          .min = 1, .max = 65535,  .about = "By default 22 for SSH, and 8472 for a container." },  \
        SETTING("user", FIELD_LINE, 100, "The account to log in as; by default covey-backend."),   \
        SETTING("program", FIELD_LINE, 500,                                                        \
                "The path of covey-backend, if it is not on the PATH."),                           \
        SETTING("image", FIELD_LINE, 300, "The container's image; by default covey-backend."),     \
        SETTING("authority", FIELD_TEXT, MAX_PEM_CHARS,                                            \
                "For a remote engine: the text of ca.pem."),                                       \
        SETTING("certificate", FIELD_TEXT, MAX_PEM_CHARS,                                          \
                "For a remote engine: the text of cert.pem.")
#define SETTINGS                                                                                   \
    PLAIN_SETTINGS,                                                                                \
        SETTING("key", FIELD_SECRET, 500, "The other host's key. It is never shown again."),       \
        SETTING("private_key", FIELD_SECRET, MAX_PEM_CHARS,                                        \
                "For a remote engine: the text of key.pem. It is never shown again.")

const Shape backend_settings_input = { .fields = FIELDS(SETTINGS) };

const Shape backend_input = {
    .fields = FIELDS({ NAME_FIELD }, { KIND_FIELD }, { OPEN_TO_FIELD, .fallback = "\"admins\"" },
                     SETTINGS),
};

const Shape backend_change = { .fields = FIELDS({ NAME_FIELD }, { OPEN_TO_FIELD }, SETTINGS) };

const Shape backend_deletion = {
    .fields = FIELDS({ "abandon", FIELD_BOOLEAN, .fallback = "false",
                       .about = "Give up on removing deleted projects' files from it." }),
};

static const Shape settings_shape = {
    .fields = FIELDS(PLAIN_SETTINGS, { "authorized_key", FIELD_TEXT, .optional = true,
                                       .about = "The line for the account's authorized_keys." }),
};

const Shape backend_shape = {
    .name = "Backend",
    .columns = "id name kind open_to projects",
    .fields = FIELDS(ID_FIELD, { NAME_FIELD }, { KIND_FIELD }, { OPEN_TO_FIELD },
                     { "settings", FIELD_RECORD, .shape = &settings_shape, .nullable = true,
                       .about = "For admins: those of its kind, without the secrets." },
                     { "projects", FIELD_INTEGER, .nullable = true,
                       .about = "For admins: how many have their files there." },
                     CREATED_FIELD),
};

const Shape backend_check_shape = {
    .name = "BackendCheck",
    .fields = FIELDS(
        { "ok", FIELD_BOOLEAN, .about = "Whether its sandbox answers, and can isolate commands." },
        { "problem", FIELD_TEXT, .nullable = true, .about = "Why not." },
        { "version", FIELD_TEXT, .nullable = true, .about = "Of its sandbox." }),
};

static const Shape step_shape = {
    .fields = FIELDS({ "text", FIELD_TEXT, .about = "What to do." },
                     { "command", FIELD_TEXT, .nullable = true, .about = "What to run for that." }),
};

const Shape backend_kind_shape = {
    .name = "BackendKind",
    .columns = "kind about",
    .fields = FIELDS(
        { KIND_FIELD }, { "title", FIELD_TEXT, .about = "Its name, for people." },
        { "about", FIELD_TEXT, .about = "What it is." },
        { "steps", FIELD_RECORD, .shape = &step_shape, .list = true, .about = "To set one up." },
        { "required", FIELD_TEXT, .list = true, .about = "The settings that it needs." },
        { "optional", FIELD_TEXT, .list = true, .about = "The others that it takes." }),
};
