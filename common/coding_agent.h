/* coding_agent.h - The programs that can take a turn through the Agent Client Protocol, as data. */
#pragma once

#include "common/error.h"
#include "common/json.h"
#include "common/preset.h"

#define CODING_AGENT_NAMES "claude-code codex gemini-cli opencode goose custom"

/* As an SQL array: the names under which an agent's tool policies settle what one asks to do. */
#define CODING_POLICIES "'{coding_execute,coding_edit,coding_fetch,coding_other}'"

typedef struct {
    const char *name;
    const char *label;
    const char *install;        /* a command that installs it; NULL for `custom` */
    const char *const *argv;    /* NULL for `custom` */
    const char *login_variable; /* takes a subscription's login; NULL if it has none */
    const char *needs;          /* the providers that it can call, for a person; NULL if any */
    bool (*speaks_to)(const Preset *preset);
    const char *const *variables; /* NAME=value, with any provider */
    /* Adds the variables that point it at the model relay. */
    void (*point)(json_t *variables, const Preset *preset, const char *model);
    const char *auth; /* ACP's method and mode; either may be NULL */
    const char *mode;
} CodingAgent;

/* NULL if there is none of that name, which may itself be NULL. */
const CodingAgent *coding_agent_find(const char *name);

/* Returns {argv, variables, auth?, mode?}: how to start it, and what to give ACP's `authenticate`
 * and `session/set_mode`. command, an array, replaces its argv unless it is NULL or empty. Fails
 * with APP_ERROR_INVALID if the program cannot work with this endpoint. */
json_t *coding_agent_launch(const CodingAgent *agent, const json_t *command,
                            const Endpoint *endpoint, const char *model, GError **error);
