/* puller.h - Carries out the pulls in model_pulls, each on a thread of its own and under a lease.
 */
#pragma once

#include "common/db/db.h"

/* Call before bus_start(). */
void puller_start(void);

/* Hands back the pulls under way, for the next copy to go on with. */
void puller_drain(void);

/* After the commit, tells the pages of those who may change the provider. */
void puller_hint(Db *db, const char *provider_id);
