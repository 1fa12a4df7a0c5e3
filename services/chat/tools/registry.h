/* registry.h - Finds tools by name: the built-in ones, and the operations that services declare. */
#pragma once

#include "services/chat/tools/tool.h"

#define USE_TOOL "use_tool"

/* Lives as long as the process. A ToolCall's tool is always the start of one. */
typedef struct {
    Tool tool;
    json_t *schema;
    int64_t n_bytes; /* of a built-in tool, as a request describes it */
    char *method;    /* these two are set for an operation */
    char *path;
} ToolEntry;

/* Call once, before any run. Declares the built-in tools in the catalogue. */
bool registry_init(GError **error);

/* The tools that go into every request, always in the same order. */
const GPtrArray *registry_listed(void);

/* The name must be that of a built-in tool. */
const ToolEntry *registry_built_in(const char *name);

/* Any thread may call it. An unknown name is APP_ERROR_NOT_FOUND. */
const ToolEntry *registry_find(Db *db, const char *name, GError **error);

/* The effect that the catalogue has this word for. */
ToolEffect registry_effect(const char *name);
