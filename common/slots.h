/* slots.h - At most so many of a thing at once, in one process. Any thread may call these. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Make one static, and set only most. */
typedef struct {
    int most;
    int taken;
} Slots;

/* Takes all n, or none. It never waits. */
bool slots_take(Slots *slots, int n);
void slots_give_back(Slots *slots, int n);

/* One of them, to be held for a scope. NULL if none is free. */
typedef struct Slot Slot;
Slot *slot_take(Slots *slots);
void slot_give_back(Slot *slot);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Slot, slot_give_back)
