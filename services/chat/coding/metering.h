/* metering.h - Serves a coding agent's model calls while a worker follows it, and counts their
 * cost.
 */
#pragma once

#include "services/chat/coding/stint.h"

void metering_start(Stint *stint);

/* Fails once a cap has refused a call. */
bool metering_check(const Stint *stint, GError **error);

/* Puts what has been spent since the last report into this one. Unless the run goes straight on,
 * that is the end of the serving. */
void metering_add_spend(Stint *stint, RunReport *report);

/* Does nothing if it has stopped already. */
void metering_stop(Stint *stint);
