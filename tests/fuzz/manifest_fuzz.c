/* Any bytes give an error that names the file, or a manifest that the rest can rely on. */
#include "common/extension_name.h"
#include "services/chat/extensions/fields.h"
#include "services/chat/extensions/manifest.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    g_autoptr(GError) error = NULL;
    json_auto_t *manifest = manifest_parse((const char *)bytes, length, &error);
    if (!manifest) {
        g_assert_true(g_str_has_prefix(error->message, MANIFEST_FILE));
        return 0;
    }
    g_assert_true(extension_name_is_valid(json_get_text(manifest, "name")));
    json_auto_t *asks = manifest_asks(manifest);
    json_auto_t *more = manifest_new_asks(manifest, manifest);
    json_auto_t *all = manifest_new_asks(manifest, NULL);
    g_assert_cmpuint(json_array_size(more), ==, 0);
    g_assert_true(json_equal(all, asks));
    json_auto_t *server = json_pack("{s:{s:s}}", "credentials", "WORDS", "a secret");
    fields_apply(server, manifest, NULL, NULL);
    json_auto_t *shown = fields_shown(server);
    g_assert_null(json_get_text(shown, "WORDS"));
    return 0;
}
