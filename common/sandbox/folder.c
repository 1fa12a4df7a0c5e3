#include "common/sandbox/folder.h"

#include <glib.h>

enum { VERSION_AT = 14, NUMBER_AT = 32 };

int folder_backend(const Id *id)
{
    return id->text[VERSION_AT] == '8' ? (int)g_ascii_strtoull(id->text + NUMBER_AT, NULL, 16)
                                       : BACKEND_BUILT_IN;
}

Id folder_id_on(int backend)
{
    Id id = id_new();
    if (backend != BACKEND_BUILT_IN) {
        id.text[VERSION_AT] = '8';
        g_snprintf(id.text + NUMBER_AT, sizeof id.text - NUMBER_AT, "%04x", (unsigned)backend);
    }
    return id;
}

Id folder_id_beside(const Id *other)
{
    return folder_id_on(folder_backend(other));
}
