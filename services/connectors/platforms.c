#include "common/text.h"
#include "services/connectors/platform.h"

#include "services/connectors/platforms/discord/discord.h"
#include "services/connectors/platforms/slack/slack.h"
#include "services/connectors/platforms/telegram/telegram.h"
#include "services/connectors/webhooks/sender.h"

const Platform *const platforms[] = { &slack_platform, &discord_platform, &telegram_platform,
                                      &webhook_platform, NULL };

const Platform *platform_find(const char *kind, GError **error)
{
    for (const Platform *const *platform = platforms; *platform; platform++)
        if (g_str_equal((*platform)->kind, kind))
            return *platform;

    g_autofree char *shown = text_summary(kind, 40);
    return fail_null(error, APP_ERROR_INVALID,
                     "%s is not a kind of connector; /api/platforms lists them.", shown);
}

void guide_add_step(json_t *steps, const char *text, const char *url, const char *copy)
{
    json_array_append_new(steps,
                          json_pack("{s:s, s:s*, s:s*}", "text", text, "url", url, "copy", copy));
}

void finding_add(json_t *findings, const char *name, const char *problem)
{
    json_array_append_new(
        findings, json_pack("{s:s, s:b, s:s?}", "name", name, "ok", !problem, "problem", problem));
}

void finding_try(json_t *findings, Session *session, const char *name,
                 bool (*works)(Session *session, GError **error))
{
    g_autoptr(GError) cause = NULL;
    finding_add(findings, name, works(session, &cause) ? NULL : platform_error_text(cause));
}
