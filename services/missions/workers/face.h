/* face.h - A chat's workers: waking the runs that wait for them, and handing back the rest. */
#pragma once

#include "services/missions/graph/face.h"

extern const Face worker_face;

/* Announces each graph that has a run to wake or results to hand back. */
bool workers_sweep(Db *db, GError **error);
