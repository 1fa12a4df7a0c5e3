/* Any file is refused, or declares a sound swarm that the operations under its `ops` keep sound. */
#include "tests/unit/swarm_checks.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    g_autoptr(GError) error = NULL;
    json_auto_t *declaration = declaration_read((const char *)bytes, length, &error);
    json_auto_t *ops = json_incref(json_object_get(declaration, "ops"));
    json_object_del(declaration, "ops");
    json_auto_t *seed = declaration ? try_seed(declaration, &error) : NULL;
    if (!seed) {
        g_assert_error(error, APP_ERROR, APP_ERROR_INVALID);
        g_assert_true(g_utf8_validate(error->message, -1, NULL));
        return 0;
    }

    json_auto_t *live = json_incref(seed);
    json_auto_t *log = json_array();
    for (size_t i = 0; i < json_array_size(ops); i++) {
        json_auto_t *one = json_pack("[O]", json_array_get(ops, i));
        try_ops(&live, log, one, NULL);
    }
    check_history(seed, log, json_array_size(log) / 2, live);
    return 0;
}
