#include "services/chat/skills/lineup.h"

void skills_append_list(GString *prompt, const char *list)
{
    if (list)
        g_string_append_printf(prompt,
                               "\n\nWhen a skill fits the task, first load it with use_tool "
                               "use_skill {name}, and follow it. find_skills {query} finds more.%s",
                               list);
}

size_t skills_list_mounts(const json_t *column, SandboxMount mounts[SANDBOX_MAX_MOUNTS])
{
    size_t n_mounts = MIN(json_array_size(column), SANDBOX_MAX_MOUNTS);
    for (size_t i = 0; i < n_mounts; i++) {
        const json_t *mount = json_array_get(column, i);
        mounts[i] = (SandboxMount){ json_get_text(mount, "digest"), json_get_text(mount, "path") };
    }
    return n_mounts;
}
