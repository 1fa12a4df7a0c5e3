#include "common/skill/skill.h"

#include "common/skill/front_matter.h"
#include "common/text.h"

enum { MAX_DESCRIPTION_CHARS = 1024 };

void skill_free(Skill *skill)
{
    g_free(skill->name);
    g_free(skill->description);
    g_free(skill->front_matter);
    g_free(skill->body);
    bundle_free(skill->files);
    g_free(skill);
}

/* Lower-case letters and digits, of any script, with single hyphens between them. */
static char *tidy_name(const char *given)
{
    GString *name = g_string_new(NULL);
    bool is_apart = false;
    for (const char *at = given; *at; at = g_utf8_next_char(at)) {
        gunichar letter = g_utf8_get_char(at);
        if (!g_unichar_isalnum(letter) && !g_unichar_ismark(letter)) {
            is_apart = name->len > 0;
            continue;
        }
        g_string_append_unichar(g_string_append(name, is_apart ? "-" : ""),
                                g_unichar_tolower(letter));
        is_apart = false;
    }
    return g_string_free(name, false);
}

static bool is_true(const char *word)
{
    return word && (g_ascii_strcasecmp(word, "true") == 0 || g_ascii_strcasecmp(word, "yes") == 0);
}

static bool read_fields(Skill *skill, const json_t *fields, const char *fallback_name,
                        GError **error)
{
    const char *name = json_get_text(fields, "name");
    skill->name = tidy_name(text_is_blank(name) ? fallback_name ?: "" : name);
    skill->description =
        text_summary(json_get_text(fields, "description") ?: "", MAX_DESCRIPTION_CHARS);
    skill->on_demand = !is_true(json_get_text(fields, "disable-model-invocation"));

    if (!*skill->name || g_utf8_strlen(skill->name, -1) > SKILL_MAX_NAME)
        return fail(error, APP_ERROR_INVALID,
                    "The front matter needs a `name` of 1 to %d letters, digits and hyphens.",
                    SKILL_MAX_NAME);
    return *skill->description ||
           fail(error, APP_ERROR_INVALID,
                "The front matter needs a `description`: what the skill does, and when to use it.");
}

Skill *skill_parse(const char *bytes, size_t length, const char *fallback_name, GError **error)
{
    if (length > SKILL_MAX_BYTES)
        return fail_null(error, APP_ERROR_TOO_LARGE,
                         "A SKILL.md may be at most %d KiB. Move some of it to other files.",
                         SKILL_MAX_KIB);
    if (!g_utf8_validate_len(bytes, length, NULL))
        return fail_null(error, APP_ERROR_INVALID, "It is not UTF-8 text. Save it as UTF-8.");

    g_autofree char *given = g_strndup(length > 0 ? bytes : "", length);
    g_autoptr(GString) file = g_string_new(NULL);
    text_append_file(file, given);
    const char *text = g_strchug(file->str);
    const char *body = NULL;
    json_auto_t *fields = front_matter_read(text, &body, error);
    if (!fields)
        return NULL;

    g_autoptr(Skill) skill = g_new0(Skill, 1);
    skill->front_matter = g_strndup(text, (size_t)(body - text));
    skill->body = g_strdup(body);
    skill->files = bundle_new();
    return read_fields(skill, fields, fallback_name, error) ? g_steal_pointer(&skill) : NULL;
}

static const char *file_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

/* From each folder, with its final slash, to its SKILL.md in whatever letter case. */
static GHashTable *list_skill_files(const Bundle *bundle)
{
    GHashTable *found = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t i = bundle->files->len; i-- > 0;) { /* backwards, so that capitals win */
        const BundleFile *file = bundle_file(bundle, i);
        const char *name = file_name(file->path);
        if (g_ascii_strcasecmp(name, "SKILL.md") == 0)
            g_hash_table_insert(found, g_strndup(file->path, (size_t)(name - file->path)),
                                (void *)file);
    }
    return found;
}

/* The SKILL.md of the outermost skill that holds this path, or NULL. */
static const BundleFile *skill_file_above(GHashTable *skill_files, const char *path)
{
    for (const char *end = path; end; end = strchr(end, '/') ? strchr(end, '/') + 1 : NULL) {
        g_autofree char *folder = g_strndup(path, (size_t)(end - path));
        const BundleFile *file = g_hash_table_lookup(skill_files, folder);
        if (file)
            return file;
    }
    return NULL;
}

static Skill *read_folder(const Bundle *bundle, const BundleFile *file, const char *top_name,
                          GError **error)
{
    const char *name = file_name(file->path);
    g_autofree char *folder = g_strndup(file->path, (size_t)MAX(name - file->path - 1, 0));
    size_t length = 0;
    const char *bytes = g_bytes_get_data(file->content, &length);
    Skill *skill = skill_parse(bytes, length, *folder ? file_name(folder) : top_name, error);
    if (!skill) {
        g_prefix_error(error, "%s: ", file->path);
        return NULL;
    }

    bundle_free(skill->files);
    skill->files = bundle_folder(bundle, folder);
    bundle_remove(skill->files, name);
    return skill;
}

static void free_skill(void *skill)
{
    skill_free(skill);
}

GPtrArray *skills_find(const Bundle *bundle, const char *fallback_name, GError **error)
{
    g_autoptr(GHashTable) skill_files = list_skill_files(bundle);
    g_autoptr(GHashTable) paths_by_name = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) skills = g_ptr_array_new_with_free_func(free_skill);

    for (size_t i = 0; i < bundle->files->len; i++) {
        const BundleFile *file = bundle_file(bundle, i);
        if (skill_file_above(skill_files, file->path) != file)
            continue;
        Skill *skill = read_folder(bundle, file, fallback_name, error);
        if (!skill)
            return NULL;
        g_ptr_array_add(skills, skill);

        const char *twin = g_hash_table_lookup(paths_by_name, skill->name);
        if (twin)
            return fail_null(error, APP_ERROR_INVALID, "%s and %s are both named `%s`.", twin,
                             file->path, skill->name);
        g_hash_table_insert(paths_by_name, skill->name, file->path);
    }
    return g_steal_pointer(&skills);
}

char *skill_name_in_command(const char *text)
{
    text += strspn(text, " ");
    if (*text != '/')
        return NULL;
    size_t length = strcspn(++text, " \t\r\n");
    if (length == 0 || g_utf8_strlen(text, (gssize)length) > SKILL_MAX_NAME)
        return NULL;

    /* Telegram's commands have underscores for hyphens. Anything else, such as a path, is talk. */
    g_autofree char *word = g_strdelimit(g_utf8_strdown(text, (gssize)length), "_", '-');
    g_autofree char *name = tidy_name(word);
    return g_str_equal(name, word) ? g_steal_pointer(&name) : NULL;
}
