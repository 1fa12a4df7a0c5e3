#include "services/storage/sso/claims.h"

#include "common/text.h"
#include "services/storage/sso/id_token.h"

enum { MAX_EMAIL_BYTES = 254 };

/* The highest first. */
static const struct {
    const char *role;
    const char *setting;
} mappings[] = {
    { "admin", "admin_groups" },
    { "member", "member_groups" },
    { "viewer", "viewer_groups" },
};

/* Some providers write a truth as text: Cognito as "true", and Entra at times as "1". */
static bool affirms(const json_t *claims, const char *name)
{
    return json_get_bool(claims, name) || json_has_text(claims, name, "true") ||
           json_has_text(claims, name, "1");
}

/* Entra has no email_verified, but an optional claim of its own. */
static bool says_verified(const json_t *claims)
{
    return json_get_text(claims, "email") &&
           (affirms(claims, "email_verified") || affirms(claims, "xms_edov"));
}

/* ASCII only: case folding would make some other letters match somebody else's address. */
static bool is_plain_email(const char *text)
{
    const char *at = text ? strchr(text, '@') : NULL;
    if (!at || at == text || !at[1] || strchr(at + 1, '@') || strlen(text) > MAX_EMAIL_BYTES)
        return false;
    while (g_ascii_isgraph(*text))
        text++;
    return !*text;
}

static const char *domain_of(const char *email)
{
    return strchr(email, '@') + 1;
}

/* Anyone can open a private Google account under a work address, and keep it after leaving. Google
 * answers only for Gmail, and for the accounts of an organisation, which have "hd". */
static bool is_authority_for(const json_t *claims, const json_t *settings, const char *email)
{
    return !json_has_text(settings, "issuer", GOOGLE_ISSUER) || json_get_text(claims, "hd") ||
           g_ascii_strcasecmp(domain_of(email), "gmail.com") == 0;
}

/* A name may hold dots, as Auth0's do, or be a path, as Keycloak's realm_access.roles is. */
static const json_t *find_groups(const json_t *claims, const json_t *settings)
{
    const char *name = json_get_text(settings, "groups_claim");
    if (json_object_get(claims, name))
        return json_object_get(claims, name);

    g_auto(GStrv) steps = g_strsplit(name, ".", -1);
    const json_t *value = claims;
    for (char **step = steps; *step; step++)
        value = json_object_get(value, *step);
    return value;
}

static bool maps_groups(const json_t *settings)
{
    for (size_t i = 0; i < G_N_ELEMENTS(mappings); i++)
        if (json_array_size(json_object_get(settings, mappings[i].setting)) > 0)
            return true;
    return false;
}

/* A lone group may come without its list. */
static bool is_in_any(const json_t *groups, const json_t *wanted)
{
    for (size_t i = 0; i < json_array_size(wanted); i++) {
        const json_t *group = json_array_get(wanted, i);
        if (json_equal(groups, group) || json_list_has(groups, json_string_value(group)))
            return true;
    }
    return false;
}

static const char *role_for(const json_t *groups, const json_t *settings)
{
    for (size_t i = 0; i < G_N_ELEMENTS(mappings); i++)
        if (is_in_any(groups, json_object_get(settings, mappings[i].setting)))
            return mappings[i].role;
    return json_has_text(settings, "default_role", "none")
               ? NULL
               : json_get_text(settings, "default_role");
}

bool claims_have_gaps(const json_t *claims, const json_t *settings)
{
    return !says_verified(claims) || !json_get_text(claims, "name") ||
           (maps_groups(settings) && !find_groups(claims, settings));
}

bool claims_merge(json_t *claims, json_t *userinfo, GError **error)
{
    if (!json_has_text(userinfo, "sub", json_get_text(claims, "sub")))
        return fail(error, APP_ERROR_UPSTREAM, "The provider's UserInfo is about someone else.");

    /* An address and the word that it is verified must come from the same source. */
    const json_t *source =
        !says_verified(claims) && json_get_text(userinfo, "email") ? userinfo : claims;
    json_auto_t *email = json_pack("{s:s?, s:b, s:b}", "email", json_get_text(source, "email"),
                                   "email_verified", says_verified(source), "xms_edov", false);
    json_object_update_missing(claims, userinfo);
    json_object_update(claims, email);
    return true;
}

bool profile_check_email(const Profile *profile, GError **error)
{
    if (!profile->email)
        return fail(error, APP_ERROR_FORBIDDEN,
                    "The provider gave no plain email address for you. Ask an admin to have it "
                    "send the email claim.");
    if (!profile->email_is_verified)
        return fail(error, APP_ERROR_FORBIDDEN,
                    "The provider does not vouch for %s. Have it verified there, or use your "
                    "organisation's account.",
                    profile->email);
    return true;
}

static bool check_domain(const Profile *profile, const json_t *allowed, GError **error)
{
    if (json_array_size(allowed) == 0 || json_list_has(allowed, "*"))
        return true;
    if (!profile_check_email(profile, error))
        return false;

    g_autofree char *domain = g_ascii_strdown(domain_of(profile->email), -1);
    return json_list_has(allowed, domain) ||
           fail(error, APP_ERROR_FORBIDDEN,
                "Addresses at %s may not log in here. Use your organisation's account.", domain);
}

static bool check_groups(const Profile *profile, const json_t *claims, const json_t *settings,
                         GError **error)
{
    const char *claim = json_get_text(settings, "groups_claim");
    const json_t *groups = find_groups(claims, settings);

    /* Past 200 groups, Entra sends a pointer instead. Taking that for none would demote people. */
    if (!groups && json_object_get(json_object_get(claims, "_claim_names"), claim))
        return fail(error, APP_ERROR_FORBIDDEN,
                    "You are in too many groups for the provider to list. Ask an admin to have it "
                    "send only those that are assigned to Covey.");
    if (profile->role)
        return true;

    g_autofree char *list = json_is_array(groups) ? json_format(groups) : NULL;
    g_autofree char *shown = text_summary(list ?: json_string_value(groups) ?: "nothing", 200);
    return fail(error, APP_ERROR_FORBIDDEN,
                "You are in none of the groups that may use Covey. Ask an admin to add you. For "
                "\"%s\", the provider sent %s.",
                claim, shown);
}

bool claims_admit(const json_t *claims, const json_t *settings, Profile *profile, GError **error)
{
    const char *email = json_get_text(claims, "email");
    *profile = (Profile){
        .subject = json_get_text(claims, "sub"),
        .name = json_get_text(claims, "name"),
        .role = role_for(find_groups(claims, settings), settings),
        .role_is_binding = maps_groups(settings),
    };
    if (is_plain_email(email)) {
        profile->email = email;
        profile->email_is_verified =
            json_get_bool(settings, "trust_email") ||
            (says_verified(claims) && is_authority_for(claims, settings, email));
    }
    return check_domain(profile, json_object_get(settings, "allowed_domains"), error) &&
           (!profile->role_is_binding || check_groups(profile, claims, settings, error));
}
