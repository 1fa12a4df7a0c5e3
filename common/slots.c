#include "common/slots.h"

/* Adding first and then undoing it would turn away others for whom there was room. */
bool slots_take(Slots *slots, int n)
{
    for (;;) {
        const int taken = g_atomic_int_get(&slots->taken);
        if (n > slots->most - taken)
            return false;
        if (g_atomic_int_compare_and_exchange(&slots->taken, taken, taken + n))
            return true;
    }
}

void slots_give_back(Slots *slots, int n)
{
    g_atomic_int_add(&slots->taken, -n);
}

Slot *slot_take(Slots *slots)
{
    return slots_take(slots, 1) ? (Slot *)slots : NULL;
}

void slot_give_back(Slot *slot)
{
    slots_give_back((Slots *)slot, 1);
}
