#include "services/chat/git/address.h"

#include "common/web/url.h"

/* Of escapes only a space, which Azure DevOps allows in names: others could hide a / or a dot. */
static bool is_plain_path(const char *path)
{
    g_autoptr(GString) text = g_string_new(path);
    g_string_replace(text, "%20", "_", 0);
    return strspn(text->str, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "/-._~+") == text->len &&
           !strstr(path, "..") && !strstr(path, "//");
}

char *git_address_clean(const char *text, GError **error)
{
    g_autofree char *typed = g_strstrip(g_strdup(text));
    bool has_scheme = strstr(typed, "://");
    if (g_str_has_prefix(typed, "ssh://") || (!has_scheme && strchr(typed, '@')))
        return fail_null(error, APP_ERROR_INVALID,
                         "Covey does not use SSH for git. Give the https:// address.");

    g_autofree char *whole = g_strconcat(has_scheme ? "" : "https://", typed, NULL);
    g_autoptr(GUri) url = url_parse(whole, NULL, error);
    if (!url)
        return NULL;
    if (g_uri_get_query(url) || !is_plain_path(g_uri_get_path(url)))
        return fail_null(error, APP_ERROR_INVALID,
                         "The address must look like https://example.com/team/project.git.");

    char *clean = url_format(url);
    if (g_str_has_suffix(clean, "/"))
        clean[strlen(clean) - 1] = '\0';
    return clean;
}

/* A host's name may end in .git too, so only a path loses it. */
static size_t length_without_suffix(const char *address)
{
    static const char suffix[] = ".git";
    bool has_path = strchr(strstr(address, "://") + strlen("://"), '/');
    return strlen(address) - (has_path && g_str_has_suffix(address, suffix) ? strlen(suffix) : 0);
}

bool git_address_is_same(const char *a, const char *b)
{
    size_t length = length_without_suffix(a);
    return length == length_without_suffix(b) && strncmp(a, b, length) == 0;
}

bool git_address_covers(const char *scope, const char *repository)
{
    return git_address_is_same(scope, repository) ||
           (g_str_has_prefix(repository, scope) && repository[strlen(scope)] == '/');
}
