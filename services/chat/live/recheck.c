/* recheck.c - Checks every listener against PostgreSQL now and then.
 *
 * Later news shows that some was lost, but nothing follows a chat's last news, or a revocation.
 */
#include "common/api/auth.h"
#include "common/redis/bus.h"
#include "common/settings.h"
#include "services/chat/live/audience.h"
#include "services/chat/live/background.h"
#include "services/chat/live/backlog.h"
#include "services/chat/live/watch_state.h"

/* Objects whose keys are the questions; the answers replace them, or are NULL. */
typedef struct {
    json_t *versions;
    json_t *credentials;
} Recheck;

static bool in_progress;
static bool wanted_again;

static void start(void);

static void look_up(Db *db, void *data)
{
    Recheck *recheck = data;
    json_auto_t *chats = recheck->versions;
    json_auto_t *credentials = recheck->credentials;
    recheck->versions = backlog_versions(db, chats, NULL);
    recheck->credentials = auth_recheck(db, credentials, NULL);
}

static char *listener_key(const Watch *watch)
{
    return g_strconcat(watch->topic.text, watch->owner.text, NULL);
}

static void judge(Watch *watch, const Recheck *recheck)
{
    g_autofree char *key = listener_key(watch);
    const json_t *version = json_object_get(recheck->versions, key);
    const json_t *is_valid = json_object_get(recheck->credentials, watch->credential);
    if (json_is_false(is_valid))
        watch_cut_off(watch, APP_ERROR_UNAUTHENTICATED, "That token or login has ended.");
    else if (json_is_null(version))
        watch_cut_off(watch, APP_ERROR_NOT_FOUND, "The chat was deleted, or is no longer shared.");
    else if (!audience_is_behind(watch->topic.text)) /* or a crowd would all ask PostgreSQL */
        watch_reach(watch, json_integer_value(version));
}

static void finish(void *data)
{
    g_autofree Recheck *recheck = data;
    g_autoptr(GPtrArray) watches = watch_find(NULL);
    for (size_t i = 0; i < watches->len; i++)
        judge(watches->pdata[i], recheck);
    json_decref(recheck->versions);
    json_decref(recheck->credentials);

    in_progress = false;
    if (wanted_again)
        start();
}

static void include(Watch *watch, Recheck *recheck)
{
    stream_probe(watch->listener.stream);
    if (stream_is_lost(watch->listener.stream)) {
        watch_close(watch);
        return;
    }
    watch->asked_again = false;
    json_object_set_new(recheck->credentials, watch->credential, json_true());
    g_autofree char *key = listener_key(watch);
    if (watch_is_of_chat(watch))
        json_object_set_new(recheck->versions, key, json_true());
}

static void start(void)
{
    g_autoptr(GPtrArray) watches = watch_find(NULL);
    wanted_again = in_progress;
    if (in_progress || watches->len == 0)
        return;

    Recheck *recheck = g_new(Recheck, 1);
    *recheck = (Recheck){ json_object(), json_object() };
    for (size_t i = 0; i < watches->len; i++)
        if (watch_is_started(watches->pdata[i]))
            include(watches->pdata[i], recheck);
    in_progress = true;
    background_run(look_up, finish, recheck);
}

static gboolean on_timer(void *data G_GNUC_UNUSED)
{
    start();
    return G_SOURCE_CONTINUE;
}

static void on_news(const BusNews *news G_GNUC_UNUSED)
{
    start();
}

/* A person's stream has no versions to catch up by. Ending it makes the client fetch afresh. */
static void on_connected(const BusNews *news G_GNUC_UNUSED)
{
    g_autoptr(GPtrArray) watches = watch_find(NULL);
    for (size_t i = 0; i < watches->len; i++)
        if (!watch_is_of_chat(watches->pdata[i]))
            watch_cut_off(watches->pdata[i], APP_ERROR_UNAVAILABLE, "News was lost.");
    start();
}

void recheck_init(void)
{
    bus_listen(BUS_CONNECTED, on_connected);
    bus_listen(NEWS_CREDENTIALS, on_news);
    g_timeout_add((guint)settings.lease_ms, on_timer, NULL);
}
