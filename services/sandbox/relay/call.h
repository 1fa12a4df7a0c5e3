/* call.h - One call of a program to its model: the connection, from request to response.
 *
 * Any thread may hold a reference. One at a time may read; any may write.
 */
#pragma once

#include "common/descriptor.h"
#include "common/id.h"
#include "services/sandbox/relay/message.h"

typedef struct {
    Id id;
    Message request;
    Descriptor fd;
    Descriptor over; /* readable once it has been ended */

    GString *unread;
    GMutex writing;
    bool has_answer; /* under that lock */
} RelayCall;

/* Copies the descriptor, which does not block. NULL if there are none to spare. */
RelayCall *relay_call_new(int fd);

RelayCall *relay_call_ref(RelayCall *call);
void relay_call_unref(RelayCall *call);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RelayCall, relay_call_unref)

/* Each fills in more of the request. If that fails, it refuses the call. */
bool relay_call_read_head(RelayCall *call);
bool relay_call_read_body(RelayCall *call);

/* Sends bytes of the response. Waits for the program to take them; false if it will not. */
bool relay_call_write(RelayCall *call, GBytes *bytes);

/* Ends the call. One that has had no response gets this error. */
void relay_call_end(RelayCall *call, int status, const char *message);
