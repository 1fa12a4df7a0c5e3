#include "services/chat/model/calls.h"

#define ALPHANUMERIC G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS
#define PLAIN ALPHANUMERIC "_-"

enum { MAX_ID = 40, SHORT_ID = 9, DERIVED_ID = 24, MAX_NAME = 64, SHA256_BYTES = 32 };

static bool keeps_rule(const char *id, IdRule rule)
{
    const size_t length = strlen(id);
    if (rule == IDS_NINE)
        return length == SHORT_ID && strspn(id, ALPHANUMERIC) == length;
    return length > 0 && length <= MAX_ID && (rule == IDS_ANY || strspn(id, PLAIN) == length);
}

json_t *call_id(const char *id, IdRule rule)
{
    if (keeps_rule(id, rule))
        return json_string_nocheck(id);

    guint8 digest[SHA256_BYTES];
    size_t size = sizeof digest;
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    g_checksum_update(checksum, (const guchar *)id, -1);
    g_checksum_get_digest(checksum, digest, &size);

    static const char alphabet[] = ALPHANUMERIC;
    char derived[DERIVED_ID];
    for (size_t i = 0; i < sizeof derived; i++)
        derived[i] = alphabet[digest[i] % (sizeof alphabet - 1)];
    return json_stringn_nocheck(derived, rule == IDS_NINE ? SHORT_ID : DERIVED_ID);
}

json_t *call_name(const json_t *call)
{
    char name[MAX_NAME + 1];
    g_strlcpy(name, json_get_text(call, "name"), sizeof name);
    return json_string_nocheck(g_strcanon(name, PLAIN, '_'));
}

/* Strict, since a provider would not make the repairs that json_parse() does. */
static json_t *parse_object(const json_t *text)
{
    json_auto_t *value = json_loadb(json_string_value(text), json_string_length(text), 0, NULL);
    return json_is_object(value) ? g_steal_pointer(&value) : NULL;
}

json_t *call_arguments(const json_t *call)
{
    json_t *text = json_object_get(call, "arguments");
    return parse_object(text) ?: json_pack("{sO}", "raw_arguments", text);
}

json_t *call_arguments_text(const json_t *call)
{
    json_t *text = json_object_get(call, "arguments");
    json_auto_t *object = parse_object(text);
    if (object)
        return json_incref(text);

    json_auto_t *wrapped = call_arguments(call);
    g_autofree char *written = json_format(wrapped);
    return json_string_nocheck(written);
}
