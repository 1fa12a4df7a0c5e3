/* report.h - The reports table. A report is put together from the record, so it needs no budget. */
#pragma once

#include "services/missions/missions/state.h"

/* Its caps and what it has used, from `missions m`, as two objects of {usd, tokens, turns,
 * seconds}. */
#define USE_COLUMNS                                                                                            \
    "(SELECT json_build_object('usd', max(cap) FILTER (WHERE unit = 'usd')::float8 / 1e9,"                     \
    "  'tokens', max(cap) FILTER (WHERE unit = 'tokens'), 'turns', m.max_turns, 'seconds', m.max_seconds)"     \
    "  FROM budgets WHERE mission_id = m.id) AS budget,"                                                       \
    " (SELECT json_build_object('usd', coalesce(sum(nano_usd), 0)::float8 / 1e9,"                              \
    "  'tokens', coalesce(sum(amount_of(l, 'tokens')), 0), 'turns', m.turns, 'seconds', mission_ms(m) / 1000," \
    "  'unpriced', coalesce(bool_or(unpriced), false)) FROM ledger l WHERE mission_id = m.id) AS used"

/* Stores one and sends it out. A final one covers the whole mission; any other, the time since the
 * last. */
bool report_make(const Mission *mission, bool final, GError **error);
