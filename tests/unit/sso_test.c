/* The claims here are made up, in the forms that providers use. None came from a real one. */
#include "services/storage/sso/claims.h"
#include "services/storage/sso/discovery.h"
#include "services/storage/sso/id_token.h"

#include <jose/jose.h>

/* JSON with single quotes, over a base. */
static json_t *object_of(const char *base, const char *members)
{
    g_autofree char *text =
        g_strdelimit(g_strdup_printf("{%s%s%s}", base, *members ? "," : "", members), "'", '"');
    json_t *object = json_parse(text, strlen(text), NULL);
    g_assert_nonnull(object);
    return object;
}

typedef struct {
    const char *settings;
    const char *claims;
    const char *userinfo; /* may be NULL */
    const char *outcome;  /* the role, or part of the refusal */
} Case;

static void check_cases(const Case *cases, size_t n_cases)
{
    for (const Case *c = cases; c < cases + n_cases; c++) {
        json_auto_t *settings = object_of(
            "'allowed_domains':['a.test'],'default_role':'viewer','groups_claim':'groups'",
            c->settings);
        json_auto_t *claims = object_of("'sub':'1','name':'Al','email':'al@A.test'", c->claims);
        if (c->userinfo) {
            json_auto_t *userinfo = object_of("'sub':'1'", c->userinfo);
            g_assert_true(claims_have_gaps(claims, settings));
            g_assert_true(claims_merge(claims, userinfo, NULL));
        }

        Profile profile = { 0 };
        g_autoptr(GError) error = NULL;
        const char *outcome =
            claims_admit(claims, settings, &profile, &error) ? profile.role : error->message;
        if (!strstr(outcome, c->outcome))
            g_test_fail_printf("{%s} under {%s} gave: %s", c->claims, c->settings, outcome);
    }
}

#define GOOGLE "'issuer':'https://accounts.google.com'"
#define VERIFIED "'email_verified':true"
#define OPS "'admin_groups':['ops']"

static void test_only_a_vouched_address_counts(void)
{
    static const Case cases[] = {
        { GOOGLE, VERIFIED ",'hd':'a.test'", NULL, "viewer" },
        { GOOGLE, VERIFIED, NULL, "does not vouch" },
        { GOOGLE ",'allowed_domains':['gmail.com']", VERIFIED ",'email':'al@gmail.com'", NULL,
          "viewer" },
        /* Entra */
        { "", "'xms_edov':true", NULL, "viewer" },
        { "", "'xms_edov':'1'", NULL, "viewer" },
        { "", "'xms_edov':'0'", NULL, "does not vouch" },
        { "", "'xms_edov':false", "'email':'al@a.test'", "does not vouch" },
        { "'trust_email':true", "", NULL, "viewer" },
        { "'trust_email':true", "'email':null,'preferred_username':'al@a.test'", NULL, "no plain" },
        /* Okta's thin token */
        { "", "", "'email':'al@a.test'," VERIFIED, "viewer" },
        { "", "", "'email':'al@b.test'," VERIFIED, "at b.test" },
        { "", "", VERIFIED, "does not vouch" },
        { "", "'email':null," VERIFIED, "'email':'al@a.test'", "does not vouch" },
        /* Cognito */
        { "", "'email_verified':'true'", NULL, "viewer" },
        { "", "'email_verified':'false'", NULL, "does not vouch" },
        /* The Kelvin sign, whose lower case is k */
        { "", VERIFIED ",'email':'\\u212Aim@a.test'", NULL, "no plain" },
        { "", VERIFIED ",'email':'al@b.test@a.test'", NULL, "no plain" },
        { "", VERIFIED ",'email':'al@sub.a.test'", NULL, "at sub.a.test" },
    };
    check_cases(cases, G_N_ELEMENTS(cases));
}

static void test_groups_give_the_highest_role(void)
{
    static const Case cases[] = {
        { OPS ",'member_groups':['all']", VERIFIED ",'groups':['all',7,'ops']", NULL, "admin" },
        { OPS, VERIFIED ",'groups':'ops'", NULL, "admin" },
        { OPS, VERIFIED ",'groups':['Ops','devops','/x/ops']", NULL, "viewer" },
        { OPS, VERIFIED, "'groups':['ops']", "admin" },
        { OPS ",'default_role':'none'", VERIFIED, "", "sent nothing" },
        /* Keycloak, Auth0, and Entra past 200 groups */
        { OPS ",'groups_claim':'realm_access.roles'", VERIFIED ",'realm_access':{'roles':['ops']}",
          NULL, "admin" },
        { OPS ",'groups_claim':'https://a.test/r'", VERIFIED ",'https://a.test/r':['ops']", NULL,
          "admin" },
        { OPS, VERIFIED ",'_claim_names':{'groups':'src1'}", "", "too many groups" },
        { "", VERIFIED ",'_claim_names':{'groups':'src1'}", NULL, "viewer" },
    };
    check_cases(cases, G_N_ELEMENTS(cases));
}

static bool passes(const char *issuer, const char *members)
{
    json_auto_t *claims = object_of(
        "'iss':'https://a.test','aud':'us','sub':'1','nonce':'n','iat':1000,'exp':1060", members);
    return id_token_check(claims, &(IdTokenTerms){ issuer, "us", "n", 1000 }, NULL);
}

static void test_tokens_get_only_the_stated_leeway(void)
{
    g_assert_true(passes("https://a.test", "'exp':881.5,'iat':1120"));
    g_assert_false(passes("https://a.test", "'exp':880"));
    g_assert_false(passes("https://a.test", "'iat':1121"));
    g_assert_false(passes("https://a.test", "'exp':'1060'"));
    g_assert_true(passes("https://a.test", "'aud':['us']"));
    g_assert_true(passes("https://a.test", "'aud':['them','us'],'azp':'us'"));
    g_assert_false(passes("https://a.test", "'aud':['them','others'],'azp':'us'"));
    g_assert_true(passes(GOOGLE_ISSUER, "'iss':'accounts.google.com'"));
    g_assert_false(passes("https://a.test", "'iss':'accounts.google.com'"));
    g_assert_false(passes("https://a.test", "'iss':'https://a.test/'"));
}

static void test_no_altered_token_opens(void)
{
    json_auto_t *key = object_of("'alg':'ES256'", "");
    json_auto_t *claims = object_of("'sub':'1','email':'al@a.test'", "");
    json_auto_t *jws = json_pack("{s:o}", "payload", jose_b64_enc_dump(claims));
    g_assert_true(jose_jwk_gen(NULL, key));
    g_assert_true(jose_jws_sig(NULL, jws, NULL, key));
    json_auto_t *key_set = json_pack("{s:[O]}", "keys", key);
    g_autofree char *token =
        g_strjoin(".", json_get_text(jws, "protected"), json_get_text(jws, "payload"),
                  json_get_text(jws, "signature"), NULL);
    json_auto_t *opened = id_token_open(token, key_set, NULL);
    g_assert_true(json_equal(opened, claims));

    for (size_t i = 0; token[i]; i++) {
        g_autofree char *altered = g_strdup(token);
        while (altered[i] == token[i])
            altered[i] = (char)g_test_rand_int_range(0, 256);
        g_assert_null(id_token_open(altered, key_set, NULL));
    }
}

static void test_an_issuer_is_read_as_people_type_it(void)
{
    static const char *const cases[][2] = {
        { " Accounts.Google.com:443/\n", GOOGLE_ISSUER },
        { "https://a.test/realms/X/.well-known/openid-configuration/", "https://a.test/realms/X" },
        { "http://localhost:8080//", "http://localhost:8080" },
        { "http://[::1]:8080", "http://[::1]:8080" },
        { "http://localhost.a.test", NULL },
        { "http://127.0.0.1@a.test", NULL },
        { "ftp://a.test", NULL },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *issuer = discovery_clean_issuer(cases[i][0], NULL);
        g_assert_cmpstr(issuer, ==, cases[i][1]);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/sso/only-a-vouched-address-counts", test_only_a_vouched_address_counts);
    g_test_add_func("/sso/groups-give-the-highest-role", test_groups_give_the_highest_role);
    g_test_add_func("/sso/tokens-get-only-the-stated-leeway",
                    test_tokens_get_only_the_stated_leeway);
    g_test_add_func("/sso/no-altered-token-opens", test_no_altered_token_opens);
    g_test_add_func("/sso/an-issuer-is-read-as-people-type-it",
                    test_an_issuer_is_read_as_people_type_it);
    return g_test_run();
}
