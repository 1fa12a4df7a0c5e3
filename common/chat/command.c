#include "common/chat/command.h"

#include "common/mission/command.h"
#include "common/schedule/loop.h"
#include "common/workflow/command.h"

static const struct {
    const char *name;
    CommandHandler handle;
} commands[] = {
    { "/goal", mission_command },
    { "/loop", loop_command },
    { "/workflow", workflow_command },
};

CommandHandler command_find(const char *text, char **rest)
{
    text += strspn(text, " ");
    size_t length = strcspn(text, " \t\r\n");
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        if (length == strlen(commands[i].name) &&
            g_ascii_strncasecmp(text, commands[i].name, length) == 0) {
            *rest = g_strstrip(g_strdup(text + length));
            return commands[i].handle;
        }
    }
    return NULL;
}
