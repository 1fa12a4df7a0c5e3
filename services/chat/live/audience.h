/* audience.h - Tells a chat's news to its watches, however many, without holding up other chats.
 *
 * A few are told at once. A crowd is told in rounds, a slice each millisecond, and the news that
 * comes meanwhile is gathered for the next round. So the larger a crowd, the fewer and longer are
 * the pieces in which it gets a reply. All of this is for the main loop.
 */
#pragma once

#include "common/redis/bus.h"
#include "services/chat/live/watch.h"

/* The watch may have closed since the news came. */
typedef void (*Take)(Watch *watch, const json_t *body);

/* Has each watch of the chat that the news is about take its body, after all earlier news. */
void audience_tell(const BusNews *news, Take take);

/* Whether some of the chat's watches have yet to hear news that has come. */
bool audience_is_behind(const char *chat_id);
