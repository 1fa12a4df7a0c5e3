#include "common/sandbox/userns.h"

#include "common/text.h"

enum { MAX_PROFILE_CHARS = 100 };

/* The file's one line; NULL if the kernel has no such file. */
static char *read_value(const char *proc, const char *name)
{
    g_autofree char *path = g_build_filename(proc, name, NULL);
    g_autofree char *bytes = NULL;
    size_t length = 0;
    if (!g_file_get_contents(path, &bytes, &length, NULL))
        return NULL;
    g_autofree char *text = text_from_bytes(bytes, length);
    return text_summary(text, MAX_PROFILE_CHARS);
}

static bool has_value(const char *proc, const char *name, const char *wanted)
{
    g_autofree char *value = read_value(proc, name);
    return g_strcmp0(value, wanted) == 0;
}

/* AppArmor writes "NAME (MODE)". The older file is shared with SELinux, whose labels have no mode.
 */
static char *enforced_profile(const char *proc)
{
    g_autofree char *label =
        read_value(proc, "self/attr/apparmor/current") ?: read_value(proc, "self/attr/current");
    if (!label || !g_str_has_suffix(label, " (enforce)"))
        return NULL;
    return g_strndup(label, strlen(label) - strlen(" (enforce)"));
}

char *userns_diagnose(const char *proc)
{
    if (has_value(proc, "sys/user/max_user_namespaces", "0"))
        return g_strdup(
            "User namespaces are off: set the sysctl user.max_user_namespaces above 0.");
    if (has_value(proc, "sys/kernel/unprivileged_userns_clone", "0"))
        return g_strdup("User namespaces are for root alone: set the sysctl "
                        "kernel.unprivileged_userns_clone to 1.");

    g_autofree char *profile = enforced_profile(proc);
    if (profile)
        return g_strdup_printf(
            "AppArmor confines the sandbox to the profile \"%s\", and bubblewrap needs one that "
            "allows user namespaces and mounts: see \"AppArmor\" in docs/deploy.md.",
            profile);
    if (has_value(proc, "sys/kernel/apparmor_restrict_unprivileged_userns", "1"))
        return g_strdup(
            "AppArmor restricts user namespaces on this host "
            "(kernel.apparmor_restrict_unprivileged_userns is 1). Give bubblewrap a profile that "
            "allows them, or set that sysctl to 0: see \"AppArmor\" in docs/deploy.md.");
    return NULL;
}

char *userns_explain(const char *proc, const char *complaint)
{
    bool is_refusal =
        g_regex_match_simple("namespace|permission|not permitted", complaint, G_REGEX_CASELESS, 0);
    return is_refusal ? userns_diagnose(proc) : NULL;
}
