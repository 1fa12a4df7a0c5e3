#include "common/settings.h"

#include "common/error.h"
#include "common/secret.h"
#include "common/settings_table.h"
#include "common/text.h"
#include "common/web/url.h"

#include <errno.h>
#include <unistd.h>

#define FILE_SUFFIX "_FILE"

static const char *given(const char *variable)
{
    const char *value = g_getenv(variable);
    return value && *value ? value : NULL;
}

const char *settings_file_of(const char *variable)
{
    g_autofree char *name = g_strconcat(variable, FILE_SUFFIX, NULL);
    return given(variable) ? NULL : given(name);
}

/* The value lasts as long as the process. An empty file is like an empty variable: not set. */
static bool find_value(const char *variable, const char **value, GError **error)
{
    const char *path = settings_file_of(variable);
    g_autofree char *content = NULL;
    g_autoptr(GError) cause = NULL;
    *value = given(variable);
    if (!path)
        return true;
    if (!g_file_get_contents(path, &content, NULL, &cause))
        return fail(error, APP_ERROR_INVALID, "%s%s: %s.", variable, FILE_SUFFIX, cause->message);

    const char *text = g_strchomp(content) +
                       (g_str_has_prefix(content, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0);
    *value = *text ? g_intern_string(text) : NULL;
    return true;
}

static bool load(const Setting *setting, GError **error)
{
    const char *value = NULL;
    if (!find_value(setting->variable, &value, error))
        return false;
    if (!value)
        value = setting->fallback;
    if (!value && setting->required)
        return fail(error, APP_ERROR_INVALID, "%s must be set.", setting->variable);

    if (setting->text) {
        *setting->text = value;
        return true;
    }
    gint64 number = 0;
    if (!g_ascii_string_to_signed(value, 10, setting->min, setting->max, &number, NULL))
        return fail(error, APP_ERROR_INVALID, "%s must be a whole number from %d to %d.",
                    setting->variable, setting->min, setting->max);
    *setting->number = (int)number;
    return true;
}

static bool clean_public_url(GError **error)
{
    g_autofree char *from_domain =
        settings.domain
            ? g_strdup_printf("https://%s:%s", settings.domain, given("COVEY_HTTPS_PORT") ?: "443")
            : NULL;
    const char *url = settings.public_url ?: from_domain;
    if (!url)
        return true;
    settings.public_url = url_clean_origin(url);
    return settings.public_url ||
           fail(error, APP_ERROR_INVALID, "%s",
                url == from_domain
                    ? "COVEY_DOMAIN must be a name such as covey.example.com."
                    : "COVEY_PUBLIC_URL must look like https://covey.example.com, with no path.");
}

static bool split_master_keys(GError **error)
{
    g_auto(GStrv) words = g_strsplit_set(master_key_list, ", \t\r\n", -1);
    g_autoptr(GStrvBuilder) keys = g_strv_builder_new();
    bool all_are_keys = true;
    for (char **word = words; *word; word++) {
        if (!**word)
            continue;
        g_autofree char *check = secret_key_check(*word);
        all_are_keys &= check != NULL;
        g_strv_builder_add(keys, *word);
    }
    settings.master_keys = g_strv_builder_end(keys);
    return (all_are_keys && settings.master_keys[0]) ||
           fail(error, APP_ERROR_INVALID, "COVEY_MASTER_KEY must be 64 hexadecimal digits.");
}

/* Otherwise every provider would seem to be down. */
static bool check_authorities(GError **error)
{
    const char *bundle = given("SSL_CERT_FILE");
    return !bundle || access(bundle, R_OK) == 0 ||
           fail(error, APP_ERROR_INVALID, "SSL_CERT_FILE (%s) cannot be read: %s.", bundle,
                g_strerror(errno));
}

bool settings_load(bool isolated, GError **error)
{
    for (const Setting *setting = settings_table; setting->about; setting++)
        if ((setting->text || setting->number) && !(isolated && setting->withheld) &&
            !load(setting, error))
            return false;
    return isolated ||
           (clean_public_url(error) && split_master_keys(error) && check_authorities(error));
}

const char *settings_address(void)
{
    return settings.public_url ?: settings.url;
}

static bool is_limit(const Setting *setting)
{
    if (setting->number)
        return g_str_has_prefix(setting->variable, "COVEY_SANDBOX_");
    return setting->text == &settings.allowed_addresses ||
           setting->text == &settings.sandbox_git_ca || setting->text == &settings.sandbox_hidden;
}

GStrv settings_list_limits(void)
{
    GStrv list = NULL;
    for (const Setting *setting = settings_table; setting->about; setting++) {
        if (!is_limit(setting))
            continue;
        g_autofree char *number = setting->number ? g_strdup_printf("%d", *setting->number) : NULL;
        list = g_environ_setenv(list, setting->variable, number ?: *setting->text ?: "", true);
    }
    return list;
}

bool settings_is_known(const char *name)
{
    for (const Setting *setting = settings_table; setting->about; setting++) {
        if (!setting->variable || !g_str_has_prefix(name, setting->variable))
            continue;
        const char *rest = name + strlen(setting->variable);
        if (!*rest || (g_str_equal(rest, FILE_SUFFIX) && (setting->text || setting->number)))
            return true;
    }
    return false;
}

void settings_warn_of_unknown(void)
{
    g_auto(GStrv) names = g_listenv();
    for (char **name = names; *name; name++)
        if (g_str_has_prefix(*name, "COVEY_") && !settings_is_known(*name))
            g_warning("%s is not a setting of this version, and is ignored: see "
                      "docs/configuration.md",
                      *name);
}

static void describe(GString *page, const Setting *setting)
{
    if (setting->heading) {
        g_string_append_printf(page,
                               "\n## %s\n\n%s\n\n| Variable | Default | Meaning |\n|---|---|---|\n",
                               setting->heading, setting->about);
        return;
    }
    g_string_append_printf(page, "| `%s` | ", setting->variable);
    if (setting->fallback && *setting->fallback)
        g_string_append_printf(page, "`%s`", setting->fallback);
    g_string_append_printf(page, "%s | %s |\n", setting->shown_default ?: "", setting->about);
}

char *settings_describe(void)
{
    GString *page = g_string_new(
        "# Configuration\n\n"
        "<!-- `make docs` writes this page from common/settings_table.c. -->\n\n"
        "Settings are environment variables: `COVEY_PORT=9000 make run`, a line in Compose's "
        "`.env`, or one in an installed Covey's `/etc/default/covey`. A wrong value stops the start "
        "with its cause, and status 78. A `COVEY_` name that this version does not know gets a "
        "warning in the storage service's log, and stops nothing.\n\n"
        "To keep a key, password or database address out of the environment, put it in a file, and "
        "give that file's whole path as `NAME_FILE`. If both are set, `NAME` wins.\n");
    for (const Setting *setting = settings_table; setting->about; setting++)
        describe(page, setting);
    return g_string_free(page, false);
}
