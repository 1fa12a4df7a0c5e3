/* order.h - What a sandboxed program asks of its model, cut down to what can be paid for. No I/O.
 *
 * The program is not trusted. Its request is parsed and written anew, so the provider reads just
 * what was checked.
 */
#pragma once

#include "services/chat/relay/dialect.h"

/* Start with a zeroed one. */
typedef struct {
    const Dialect *dialect;
    const Route
        *route; /* NULL if it asks for the list of models, and then none of the rest is set */
    char *url;
    json_t *body;
    bool streams;
    int64_t most_input; /* tokens */
    int64_t likely_input;
} Order;

void order_clear(Order *order);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Order, order_clear)

/* context_tokens is 0 if the window is not known. head is {method, target, headers}. A failure's
 * message is for the person behind the program. */
bool order_read(Order *order, const Endpoint *endpoint, const char *model, int64_t context_tokens,
                const json_t *head, GBytes *body, GError **error);
