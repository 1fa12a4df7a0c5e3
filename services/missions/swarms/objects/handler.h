/* handler.h - A built-in object is one file, and one row in handler.c.
 *
 * It is a pure function from the input that an executable reads to the output that one writes,
 * which ../object.h describes. Only a built-in one may also say `tell`, text for the person, or
 * `fault`, why it cannot handle the message.
 */
#pragma once

#include "common/api/shape.h"

typedef struct {
    const char *name;
    const Shape *config;
    json_t *(*handle)(const json_t *input); /* returns a new reference */
} ObjectHandler;

extern const ObjectHandler metrics_handler;
extern const ObjectHandler tick_handler;
extern const ObjectHandler gateway_handler;

/* NULL if there is none. */
const ObjectHandler *handler_find(const char *name);
