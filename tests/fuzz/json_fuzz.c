/* Whatever parses is valid text, survives a round trip, and can be validated. */
#include "common/api/shape.h"
#include "common/api/validate.h"
#include "common/endpoint.h"

/* What is left of a value once Jansson has written it and read it back. */
static json_t *rewrite(const json_t *value)
{
    g_autofree char *text = json_dumps(value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
    return json_loads(text, JSON_DECODE_ANY, NULL);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    json_auto_t *value = json_parse((const char *)bytes, length, NULL);
    if (!value)
        return 0;

    g_autofree char *text = json_format(value);
    json_auto_t *again = json_loads(text, JSON_DECODE_ANY, NULL);
    g_assert_true(again || strstr(text, "e308")); /* the largest numbers round up past the limit */
    json_auto_t *theirs = rewrite(value);
    g_assert_true(again ? json_equal(again, theirs) : !theirs);

    g_autoptr(GError) error = NULL;
    json_auto_t *schema = shape_schema(&model_shape, NULL);
    if (!validate(schema, value, &error))
        g_assert_true(g_utf8_validate(error->message, -1, NULL));
    return 0;
}
