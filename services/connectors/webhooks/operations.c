#include "services/connectors/webhooks/operations.h"

#include "common/secret.h"

const Shape rotation_input = {
    .fields = FIELDS(GIVEN_SECRET_FIELD,
                     { "overlap_minutes", FIELD_INTEGER, .fallback = "0", .max = 7 * 24 * 60,
                       .about = "For how long the old secret works too." }),
};

json_t *secrets_from_request(const Request *request, Scheme scheme, const char *replaced,
                             GError **error)
{
    json_t *secrets = signing_new_secrets(scheme, request_text(request, "secret"), error);
    json_auto_t *old = secret_open_json(replaced, request->id.text);
    int64_t minutes = json_get_int(request->input, "overlap_minutes");
    if (secrets && old && minutes > 0)
        signing_keep_old(secrets, old, time(NULL) + minutes * 60);
    return secrets;
}

json_t *secrets_show(json_t *record, const json_t *secrets)
{
    if (record)
        json_object_set(record, "secret", json_object_get(secrets, "secret"));
    return record;
}

char *events_from_request(const Request *request)
{
    const json_t *events = json_object_get(request->input, "events");
    return events ? json_format(events) : NULL;
}
