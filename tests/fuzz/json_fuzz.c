/* Whatever parses is valid text, survives a round trip, and can be validated. */
#include "common/api/shape.h"
#include "common/api/validate.h"
#include "common/endpoint.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    json_auto_t *value = json_parse((const char *)bytes, length, NULL);
    if (!value)
        return 0;

    g_autofree char *text = json_format(value);
    json_auto_t *again = json_loads(text, JSON_DECODE_ANY, NULL);
    g_assert_true(json_equal(again, value));

    g_autoptr(GError) error = NULL;
    json_auto_t *schema = shape_schema(&model_shape, NULL);
    if (!validate(schema, value, &error))
        g_assert_true(g_utf8_validate(error->message, -1, NULL));
    return 0;
}
