#include "services/sandbox/coding/homes.h"

#include "common/remove.h"
#include "common/settings.h"

#include <sys/stat.h>
#include <utime.h>

enum { KEPT_SECONDS = 7 * 24 * 60 * 60 };

/* With a NULL name, the folder of them all. */
static char *path_of(const Folder *folder, const char *name)
{
    return g_build_filename(settings.sandbox_folders, folder->store.text, folder->id.text,
                            FOLDER_SESSIONS, name, NULL);
}

void homes_remove(const Folder *folder, const char *chat_id)
{
    g_autofree char *top = path_of(folder, NULL);
    g_autoptr(GError) error = NULL;
    if (g_file_test(top, G_FILE_TEST_IS_DIR) && !remove_tree(top, chat_id, &error))
        g_message("a coding agent's home is left for later: %s", error->message);
}

static void sweep(const Folder *folder)
{
    g_autofree char *top = path_of(folder, NULL);
    g_autoptr(GDir) chats = g_dir_open(top, 0, NULL);
    for (const char *name = NULL; chats && (name = g_dir_read_name(chats));) {
        g_autofree char *path = path_of(folder, name);
        struct stat status = { 0 };
        if (lstat(path, &status) == 0 && status.st_mtime < time(NULL) - KEPT_SECONDS)
            homes_remove(folder, name);
    }
}

char *homes_choose(const Folder *folder, const char *chat_id, const char *seat)
{
    g_autofree char *used = path_of(folder, chat_id);
    utime(used, NULL);
    sweep(folder);
    return g_build_filename(FOLDER_SESSIONS, chat_id, seat, NULL);
}
