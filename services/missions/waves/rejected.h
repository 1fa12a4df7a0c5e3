/* rejected.h - A rejection undoes nothing, since later work may rest on what was merged. So whoever
 * decides what becomes of such a task is told. */
#pragma once

/* Of `planned_tasks p`. */
#define SQL_WAS_REJECTED                                                                           \
    "EXISTS (SELECT FROM wave_tasks r WHERE (r.mission_id, r.number, r.outcome) = (p.mission_id, p.number, 'rejected'))"

/* To follow its title. */
#define SQL_IF_REJECTED                                                                            \
    "CASE WHEN " SQL_WAS_REJECTED                                                                  \
    " THEN ' (rejected, and what it changed has not been reverted)' ELSE '' END"
