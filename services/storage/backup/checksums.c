#include "services/storage/backup/checksums.h"

#include <sodium.h>

void checksums_add(GString *list, Digest *digest, const char *name, bool has_holes)
{
    unsigned char sum[SHA256_DIGEST_LENGTH];
    char hex[2 * sizeof sum + 1];
    digest_take(digest, sum);

    g_autoptr(GString) escaped = g_string_new(name);
    guint n_escapes = g_string_replace(escaped, "\\", "\\\\", 0);
    n_escapes += g_string_replace(escaped, "\n", "\\n", 0);
    g_string_append_printf(list, "%s%s%s  %s\n", has_holes ? "# " : "", n_escapes ? "\\" : "",
                           sodium_bin2hex(hex, sizeof hex, sum, sizeof sum), escaped->str);
}
