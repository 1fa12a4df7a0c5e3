/* extension.c - `covey extension`: starts a package, and takes a person through installing one. */
#include "cli/command.h"
#include "cli/folder.h"
#include "cli/input.h"
#include "cli/lookup.h"
#include "cli/scaffold.h"
#include "cli/terminal.h"
#include "common/error.h"

static void show_asks(const char *heading, const json_t *asks)
{
    terminal_line(stderr, STYLE_PLAIN, "%s", heading);
    for (size_t i = 0; i < json_array_size(asks); i++)
        terminal_line(stderr, STYLE_PLAIN, "  - %s", json_string_value(json_array_get(asks, i)));
}

static void show_review(const json_t *review)
{
    const json_t *manifest = json_object_get(review, "manifest");
    terminal_line(stderr, STYLE_BOLD, "%s %s", json_get_text(manifest, "name"),
                  json_get_text(manifest, "version"));
    terminal_line(stderr, STYLE_PLAIN, "%s", json_get_text(manifest, "description"));
    terminal_note("Digest %s", json_get_text(review, "digest"));
    const json_t *asks = json_object_get(review, "asks");
    show_asks(json_array_size(asks) > 0 ? "Besides adding tools, skills and panels, it asks to:"
                                        : "It asks only to add tools, skills and panels.",
              asks);
}

static bool confirm(const json_t *options, GError **error)
{
    if (json_get_bool(options, "yes"))
        return true;
    if (!terminal_is(stdin))
        return fail(error, APP_ERROR_INVALID, "Nothing was installed. To agree, add --yes.");
    g_autofree char *answer = input_ask("Allow that? (yes or no)", "no", error);
    return answer && (g_ascii_tolower(*answer) == 'y' ||
                      fail(error, APP_ERROR_CANCELLED, "Nothing was installed."));
}

/* Asks for each required field that has no value yet. */
static json_t *ask_fields(const json_t *review, const json_t *saved, GError **error)
{
    json_auto_t *values = json_object();
    const json_t *fields = json_object_get(json_object_get(review, "manifest"), "fields");
    for (size_t i = 0; i < json_array_size(fields); i++) {
        const json_t *field = json_array_get(fields, i);
        const char *name = json_get_text(field, "name");
        const json_t *old = json_object_get(saved, name);
        bool is_kept = old && json_is_null(old) == json_get_bool(field, "secret");
        if (is_kept || !json_get_bool(field, "required"))
            continue;
        g_autofree char *value = input_secret("-", name, error);
        if (!value)
            return NULL;
        json_object_set_new(values, name, json_string(value));
    }
    return g_steal_pointer(&values);
}

static const json_t *find_installed(const json_t *all, const json_t *review, const char *scope)
{
    const char *name = json_get_text(json_object_get(review, "manifest"), "name");
    for (size_t i = 0; i < json_array_size(all); i++) {
        const json_t *extension = json_array_get(all, i);
        if (json_has_text(extension, "name", name) && json_has_text(extension, "scope", scope))
            return extension;
    }
    return NULL;
}

static json_t *new_asks(const json_t *review, const json_t *installed)
{
    json_t *asks = json_copy(json_object_get(review, "asks"));
    for (size_t i = json_array_size(asks); i-- > 0;)
        if (json_list_has(json_object_get(installed, "asks"),
                          json_string_value(json_array_get(asks, i))))
            json_array_remove(asks, i);
    return asks;
}

static bool agree(const json_t *review, const json_t *installed, const json_t *options,
                  GError **error)
{
    show_review(review);
    if (!installed)
        return confirm(options, error);
    json_auto_t *more = new_asks(review, installed);
    if (json_array_size(more) == 0)
        return true;
    show_asks("Of that, the installed version did not ask to:", more);
    return confirm(options, error);
}

static bool send_install(Client *client, const json_t *review, const json_t *installed,
                         const char *scope, GError **error)
{
    json_t *values = ask_fields(review, json_object_get(installed, "values"), error);
    if (!values)
        return false;
    json_auto_t *body = json_pack(
        "{s:s, s:o, s:s*, s:o*}", "digest", json_get_text(review, "digest"), "fields", values,
        "scope", installed ? NULL : scope, "allow_more", installed ? json_true() : NULL);
    g_autofree char *path =
        installed ? client_path("/api/extensions/", json_get_text(installed, "id"), "/upgrade")
                  : g_strdup("/api/extensions");
    json_auto_t *extension = client_call(client, &(Request){ "POST", path, .json = body }, error);
    if (extension)
        terminal_line(stdout, STYLE_PLAIN, "%s %s %s.", installed ? "Upgraded to" : "Installed",
                      json_get_text(extension, "name"), json_get_text(extension, "version"));
    return extension != NULL;
}

static bool install(const char *path, const json_t *options, GError **error)
{
    g_autoptr(GBytes) package = folder_or_file(path, error);
    g_autoptr(Client) client = package ? client_new_current(error) : NULL;
    if (!client)
        return false;
    json_auto_t *review = client_call(
        client, &(Request){ "POST", "/api/extensions/review", .bytes = package }, error);
    json_auto_t *all = review ? lookup_all(client, "extensions", error) : NULL;
    if (!all)
        return false;

    const char *scope = json_get_bool(options, "team") ? "team" : "private";
    const json_t *installed = find_installed(all, review, scope);
    return agree(review, installed, options, error) &&
           send_install(client, review, installed, scope, error);
}

static bool start_package(const char *folder, GError **error)
{
    if (!scaffold_write(folder, error))
        return false;
    terminal_line(stdout, STYLE_PLAIN, "Made %s. To try it: covey extension install %s", folder,
                  folder);
    return true;
}

static bool run(const Command *command G_GNUC_UNUSED, const Args *args, GError **error)
{
    const json_t *options = args->in[IN_OPTIONS];
    const char *path = json_get_text(options, "path");
    if (json_has_text(options, "action", "new"))
        return start_package(path, error);
    if (json_has_text(options, "action", "install"))
        return install(path, options, error);
    return fail(error, APP_ERROR_INVALID, "The action must be new or install.");
}

static const Field fields[] = {
    { .name = "action", .description = "new or install.", .positional = true, .required = true },
    { .name = "path",
      .description = "The package's folder. To install, a zip or tar file will also do.",
      .type = FIELD_FILE,
      .positional = true,
      .required = true },
    { .name = "team",
      .description = "Install it for everyone. That takes an admin.",
      .type = FIELD_BOOLEAN },
    { .name = "yes", .description = "Allow whatever it asks for.", .type = FIELD_BOOLEAN },
};

const Command command_extension = {
    .name = "extension",
    .summary = "Start a new extension, or install one",
    .description = "`new` makes a package that works as it is, named after its folder. `install` "
                   "shows what a package asks for, and then installs it or upgrades the one of "
                   "that name. Its required fields are read from standard input, one a line. "
                   "`covey extensions` manages those that are installed.",
    .fields = fields,
    .n_fields = G_N_ELEMENTS(fields),
    .run = run,
};
