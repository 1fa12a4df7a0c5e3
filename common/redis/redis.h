/* redis.h - Connections to Redis.
 *
 * Redis only carries news of what PostgreSQL holds. Anything sent there may be lost, and whoever
 * waits for it has another way to find out.
 */
#pragma once

#include <glib.h>
#include <hiredis/hiredis.h>
#include <stdbool.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(redisContext, redisFree)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(redisReply, freeReplyObject)

enum { REDIS_TIMEOUT_MS = 2000, REDIS_RETRY_MS = 100 };

/* Call before the rest, and again only after redis_stop(). Checks the URL, and makes no connection.
 */
bool redis_init(const char *url, const char *installation_id, GError **error);

/* Starts every key and channel, so that installations can share a server. */
const char *redis_prefix(void);

/* A connection for one thread, whose commands time out. Any failure ruins it. */
redisContext *redis_connect(int timeout_ms, GError **error);

/* These take hiredis's formats: pass data through %s or %b. An error reply is a failure. */
redisReply *redis_call(redisContext *redis, GError **error, const char *format, ...);

/* Sends a command without waiting, from any thread. Commands leave in order, in batches. */
void redis_send(const char *format, ...);

/* Waits until what was sent has left or been given up. Nothing is sent afterwards. */
void redis_stop(void);
