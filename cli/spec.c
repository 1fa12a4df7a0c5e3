#include "cli/spec.h"

#include "common/embed.h"

EMBED(openapi_lines, OPENAPI_PATH ".lines");

json_t *spec_part(const Spec *spec, const char *key)
{
    if (!json_object_get(spec->parsed, key)) {
        const char *text = g_hash_table_lookup(spec->texts, key);
        json_object_set_new(spec->parsed, key, json_loads(text, JSON_DISABLE_EOF_CHECK, NULL));
    }
    json_t *value = json_object_get(spec->parsed, key);
    g_assert(value);
    return value;
}

const Operation *spec_reader_of(const Spec *spec, const char *path)
{
    for (guint i = 0; i < spec->operations->len; i++) {
        const Operation *operation = spec->operations->pdata[i];
        if (g_str_equal(operation->path, path) && g_str_equal(operation->method, "GET"))
            return operation;
    }
    return NULL;
}

/* Has only what a key such as "chats_list GET /api/chats" tells. */
static Operation *operation_new(const char *key)
{
    const char *verb = strchr(key, '_') + 1;
    const char *method = strchr(verb, ' ') + 1;
    const char *path = strchr(method, ' ') + 1;

    Operation *operation = g_new(Operation, 1);
    *operation = (Operation){
        .key = key,
        .noun = g_strndup(key, (size_t)(verb - key - 1)),
        .verb = g_strndup(verb, (size_t)(method - verb - 1)),
        .method = g_strndup(method, (size_t)(path - method - 1)),
        .path = path,
    };
    operation->command.name = g_strconcat(operation->noun, " ", operation->verb, NULL);
    return operation;
}

static void operation_free(void *data)
{
    Operation *operation = data;
    g_free((char *)operation->command.name);
    g_free(operation->noun);
    g_free(operation->verb);
    g_free(operation->method);
    json_decref(operation->columns);
    g_clear_pointer(&operation->fields, g_array_unref);
    g_free(operation);
}

static int compare_nouns(const void *a, const void *b)
{
    return strcmp((*(Operation *const *)a)->noun, (*(Operation *const *)b)->noun);
}

static bool is_command(const char *key)
{
    const char *path = strrchr(key, ' ');
    /* These set and clear a browser's cookie; `covey login` and `covey logout` stand for them. */
    return path && !g_str_equal(path, " /api/login") && !g_str_equal(path, " /api/logout");
}

Spec *spec_parse(const char *lines)
{
    Spec *spec = g_new(Spec, 1);
    spec->texts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    spec->parsed = json_object();
    spec->operations = g_ptr_array_new_with_free_func(operation_free);

    for (const char *line = lines; *line; line = strchr(line, '\n') + 1) {
        const char *tab = strchr(line, '\t');
        char *key = g_strndup(line, (size_t)(tab - line));
        g_hash_table_insert(spec->texts, key, (char *)tab + 1);
        if (is_command(key))
            g_ptr_array_add(spec->operations, operation_new(key));
    }
    g_ptr_array_sort(spec->operations, compare_nouns);
    return spec;
}

const Spec *spec_built_in(void)
{
    static const Spec *spec;
    if (g_once_init_enter(&spec))
        g_once_init_leave(&spec, spec_parse(openapi_lines));
    return spec;
}

const Operation *spec_find(const Spec *spec, const char *noun, const char *verb)
{
    for (guint i = 0; i < spec->operations->len; i++) {
        const Operation *operation = spec->operations->pdata[i];
        if (g_str_equal(operation->noun, noun) && g_str_equal(operation->verb, verb))
            return spec_operation(spec, i);
    }
    return NULL;
}

static const char *command_at(const Spec *spec, const char *path)
{
    const Operation *reader = spec_reader_of(spec, path);
    if (reader)
        return reader->command.name;
    return g_str_equal(path, "/api/openapi.json") ? "--help" : NULL;
}

static gboolean append_command(const GMatchInfo *match, GString *out, void *spec)
{
    g_autofree char *path = g_match_info_fetch(match, 0);
    const char *name = command_at(spec, path);
    if (name)
        g_string_append_printf(out, "`covey %s`", name);
    else
        g_string_append(out, path);
    return false;
}

char *spec_reword(const Spec *spec, const char *text)
{
    g_autoptr(GRegex) paths = g_regex_new("(?<![^ (])/[\\w/{}.-]*[\\w}]", 0, 0, NULL);
    return g_regex_replace_eval(paths, text, -1, 0, 0, append_command, (void *)spec, NULL);
}

GPtrArray *spec_nouns(const Spec *spec)
{
    GPtrArray *nouns = g_ptr_array_new();
    for (guint i = 0; i < spec->operations->len; i++) {
        const Operation *operation = spec->operations->pdata[i];
        if (!g_ptr_array_find_with_equal_func(nouns, operation->noun, g_str_equal, NULL))
            g_ptr_array_add(nouns, operation->noun);
    }
    return nouns;
}

GPtrArray *spec_verbs(const Spec *spec, const char *noun)
{
    GPtrArray *verbs = g_ptr_array_new();
    for (guint i = 0; i < spec->operations->len; i++) {
        const Operation *operation = spec->operations->pdata[i];
        if (g_str_equal(operation->noun, noun))
            g_ptr_array_add(verbs, operation->verb);
    }
    return verbs;
}

const char *spec_version(const Spec *spec)
{
    return json_get_text(spec_part(spec, "info"), "version");
}

void spec_free(Spec *spec)
{
    g_ptr_array_unref(spec->operations);
    g_hash_table_unref(spec->texts);
    json_decref(spec->parsed);
    g_free(spec);
}
