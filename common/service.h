/* service.h - The skeleton of every service: settings, logs, the database, sockets and signals.
 *
 * `covey-NAME` serves, with GLib's default main loop on its main thread. `covey-NAME openapi`
 * prints its operations, `settings` the manual's page of settings, and `probe` checks a running
 * copy.
 */
#pragma once

#include "common/api/operation.h"
#include "common/command.h"
#include "common/installation.h"

typedef struct {
    const char *name;
    OperationTable operations;
    const Command *commands; /* up to one without a name; may be NULL */
    bool isolated;           /* has no database, Redis or master key */

    /* Any of these may be NULL. */
    BeforeMigration before_migration; /* given by the one service that upgrades the database */
    bool (*start)(GError **error);    /* before the first request */
    void (*drain)(void); /* once new requests are refused; blocks, beside the main loop */
    void (*stop)(void);  /* last, on the main loop */
} Service;

/* Returns the exit status: 0, 64 for a wrong command line, or 78 for a wrong setting. */
int service_run(const Service *service, int argc, char **argv);
