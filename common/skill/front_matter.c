#include "common/skill/front_matter.h"

#include "common/yaml.h"

enum { MAX_KIB = 32 };

/* What is not YAML gives APP_ERROR_MALFORMED. */
static json_t *read_yaml(const char *yaml, GError **error)
{
    const YamlSource source = { "The front matter", .lines_before = 1, .loose = true };
    json_auto_t *fields = yaml_parse_part(yaml, strlen(yaml), &source, error);
    if (json_is_null(fields))
        return json_object();
    if (fields && !json_is_object(fields))
        return fail_null(error, APP_ERROR_INVALID,
                         "The front matter must be lines of `key: value`.");
    return g_steal_pointer(&fields);
}

/* Many published skills have a line such as `description: Use when: asked`, which YAML forbids. A
 * folded block takes any text. */
static char *fold_values(const char *yaml)
{
    g_autoptr(GRegex) unquoted =
        g_regex_new("^([\\w-]++):[ \\t]++(?=[^\"'|>\\n])", G_REGEX_MULTILINE, 0, NULL);
    return g_regex_replace(unquoted, yaml, -1, 0, "\\1: >-\n ", 0, NULL);
}

static json_t *read_leniently(const char *yaml, GError **error)
{
    g_autoptr(GError) cause = NULL;
    json_t *fields = read_yaml(yaml, &cause);
    if (error_is(cause, APP_ERROR_MALFORMED)) {
        g_autofree char *folded = fold_values(yaml);
        fields = folded ? read_yaml(folded, NULL) : NULL;
    }
    return fields ?: fail_null(error, APP_ERROR_INVALID, "%s", cause->message);
}

/* If this line is three dashes, returns where the next begins; otherwise NULL. */
static const char *after_dashes(const char *line)
{
    if (!g_str_has_prefix(line, "---"))
        return NULL;
    const char *end = line + 3 + strspn(line + 3, " \t");
    if (*end == '\n')
        return end + 1;
    return *end ? NULL : end;
}

json_t *front_matter_read(const char *text, const char **body, GError **error)
{
    const char *start = after_dashes(text);
    const char *end = start;
    while (end && !after_dashes(end))
        end = strchr(end, '\n') ? strchr(end, '\n') + 1 : NULL;
    if (!end)
        return fail_null(error, APP_ERROR_INVALID,
                         "It must begin with front matter: a line of ---, `name:` and "
                         "`description:`, and another line of ---.");
    if (end - start > (ptrdiff_t)MAX_KIB * 1024)
        return fail_null(error, APP_ERROR_INVALID, "The front matter may be at most %d KiB.",
                         MAX_KIB);

    *body = after_dashes(end);
    g_autofree char *yaml = g_strndup(start, (size_t)(end - start));
    return read_leniently(yaml, error);
}
