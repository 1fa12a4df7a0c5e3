#include "services/connectors/platforms/slack/errors.h"

typedef struct {
    const char *const *names;
    PlatformError code;
    const char *meaning;
} Kind;

#define NAMES(...) ((const char *const[]){ __VA_ARGS__, NULL })

static const Kind kinds[] = {
    { NAMES("invalid_auth", "not_authed", "token_revoked", "token_expired", "account_inactive"),
      PLATFORM_ERROR_UNAUTHORIZED,
      "Slack does not accept the token. Copy it again, or reinstall the app." },
    { NAMES("not_allowed_token_type"), PLATFORM_ERROR_UNAUTHORIZED,
      "That token is of the wrong kind: bot_token begins with xoxb-, and app_token with xapp-." },
    { NAMES("accesslimited"), PLATFORM_ERROR_UNAUTHORIZED,
      "This server's address is not among the Slack app's allowed IP ranges." },
    /* Slack says of these that part of the work may have been done. */
    { NAMES("internal_error", "fatal_error"), PLATFORM_ERROR_DOUBTFUL, "Slack had a fault." },
    { NAMES("service_unavailable", "request_timeout", "org_login_required", "team_added_to_org",
            "external_channel_migrating", "update_failed"),
      PLATFORM_ERROR_RETRY, "Slack is unavailable just now." },
    { NAMES("message_limit_exceeded"), PLATFORM_ERROR_RETRY,
      "The workspace is sending more messages than Slack allows." },
    { NAMES("invalid_blocks", "invalid_blocks_format", "msg_blocks_too_long", "msg_too_long"),
      PLATFORM_ERROR_MARKUP, "Slack cannot show the message." },
    { NAMES("message_not_found", "cant_update_message", "edit_window_closed"), PLATFORM_ERROR_GONE,
      "The message is gone, or can no longer be changed." },
    { NAMES("no_reaction", "already_reacted"), PLATFORM_ERROR_GONE, "That is done already." },
    { NAMES("not_in_channel", "channel_not_found"), PLATFORM_ERROR_REFUSED,
      "The bot is not in that channel. Invite it there." },
    { NAMES("is_archived"), PLATFORM_ERROR_REFUSED, "That channel is archived." },
    { NAMES("messages_tab_disabled"), PLATFORM_ERROR_REFUSED,
      "Turn on the Messages tab, under App Home in the Slack app's settings." },
};

static const Kind any_other = { NULL, PLATFORM_ERROR_REFUSED, "Slack refused." };

static const Kind *kind_of(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        if (g_strv_contains(kinds[i].names, name))
            return &kinds[i];
    return &any_other;
}

bool slack_error_is_throttle(const json_t *answer)
{
    return json_has_text(answer, "error", "ratelimited") ||
           json_has_text(answer, "error", "rate_limited");
}

bool slack_error_explain(const Session *session, const json_t *answer, bool creates, GError **error)
{
    const char *name = json_get_text(answer, "error");
    if (g_str_equal(name, "missing_scope"))
        return session_fail(session, error, PLATFORM_ERROR_REFUSED,
                            "The Slack app lacks the scope %s. Add it, and reinstall the app.",
                            json_get_text(answer, "needed") ?: "for this");

    const Kind *kind = kind_of(name);
    bool is_harmless = kind->code == PLATFORM_ERROR_DOUBTFUL && !creates;
    return session_fail(session, error, is_harmless ? PLATFORM_ERROR_RETRY : kind->code, "%s (%s)",
                        kind->meaning, name);
}
