#include "cli/scaffold.h"

#include "common/embed.h"
#include "common/error.h"
#include "common/extension_name.h"

#include <errno.h>

EMBED(scaffold_manifest, "cli/scaffold/extension.json");
EMBED(scaffold_run, "cli/scaffold/run");
EMBED(scaffold_server, "cli/scaffold/server.jq");
EMBED(scaffold_panel, "cli/scaffold/panel.html");
EMBED(scaffold_skill, "cli/scaffold/SKILL.md");

static const struct {
    const char *path;
    const char *text;
} files[] = {
    { "extension.json", scaffold_manifest },
    { "run", scaffold_run },
    { "server.jq", scaffold_server },
    { "panel.html", scaffold_panel },
    { "skills/@NAME@/SKILL.md", scaffold_skill },
};

static char *with_name(const char *template, const char *name)
{
    GString *text = g_string_new(template);
    g_string_replace(text, "@NAME@", name, 0);
    return g_string_free(text, false);
}

static bool write_file(const char *path, const char *text, GError **error)
{
    g_autofree char *parent = g_path_get_dirname(path);
    if (g_mkdir_with_parents(parent, 0777) != 0)
        return fail(error, APP_ERROR_INVALID, "Cannot make %s: %s.", parent, g_strerror(errno));
    return g_file_set_contents(path, text, -1, error);
}

bool scaffold_write(const char *folder, GError **error)
{
    g_autofree char *name = g_path_get_basename(folder);
    if (!extension_name_is_valid(name))
        return fail(error, APP_ERROR_INVALID, "The folder's name must be " EXTENSION_NAME_RULE ".");
    if (g_file_test(folder, G_FILE_TEST_EXISTS))
        return fail(error, APP_ERROR_INVALID, "%s exists already. Choose another name.", folder);

    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        g_autofree char *inside = with_name(files[i].path, name);
        g_autofree char *path = g_build_filename(folder, inside, NULL);
        g_autofree char *text = with_name(files[i].text, name);
        if (!write_file(path, text, error))
            return false;
    }
    return true;
}
