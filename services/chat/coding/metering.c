#include "services/chat/coding/metering.h"

void metering_start(Stint *stint G_GNUC_UNUSED)
{
}

bool metering_check(const Stint *stint G_GNUC_UNUSED, GError **error G_GNUC_UNUSED)
{
    return true;
}

void metering_add_spend(Stint *stint, RunReport *report)
{
    report->call = (ModelUse){ .id = id_new(),
                               .is_summary = true,
                               .spend.unpriced = seat_has_login(stint->turn) };
}

void metering_stop(Stint *stint G_GNUC_UNUSED)
{
}
