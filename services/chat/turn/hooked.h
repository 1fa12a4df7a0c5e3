/* hooked.h - The points of a turn at which extensions' hooks are called. Where no extension has
 * the hook, each returns at once. */
#pragma once

#include "services/chat/turn/call.h"

/* Shows the hooks each message that no model has answered yet, and stores what the model is to see
 * in its place. Returns as a step does. */
bool hooked_inbound(Turn *turn);

/* For a call that the gate has not refused. A refusal is left in its error. */
bool hooked_before_tool(Call *call);

/* For a call that has run, on its own thread. */
void hooked_after_tool(Call *call);

/* True if nothing of a reply may be shown before hooked_outbound() has seen it. */
bool hooked_holds_replies(const Turn *turn);

/* Changes a whole reply's text. If it may not go out, makes the report, and returns false. */
bool hooked_outbound(Turn *turn, GString *text, RunReport *report);

/* For a report that has been stored. */
void hooked_turn_ended(const Turn *turn, const RunReport *report);
