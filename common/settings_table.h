/* settings_table.h - Every setting, for reading them and for the manual. Only settings.c uses it.
 */
#pragma once

#include "common/settings.h"

/* A row with neither text nor number is read by the launcher, Compose or the CLI. */
typedef struct {
    const char *variable;
    const char *heading; /* in place of a variable: begins a group */
    const char *about;   /* in Markdown */
    const char **text;
    int *number;
    const char *fallback;
    const char *shown_default; /* for the manual, where there is no fallback */
    bool required;
    bool withheld; /* from an isolated service */
    int min;
    int max;
} Setting;

/* Up to a zeroed row. */
extern const Setting settings_table[];

/* COVEY_MASTER_KEY as it was given. */
extern const char *master_key_list;
