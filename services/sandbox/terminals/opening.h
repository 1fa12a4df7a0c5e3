/* opening.h - A terminal's life, on the thread of the request that opens it. */
#pragma once

#include "services/sandbox/caller.h"

extern const Shape opening_shape;

/* Answers with the terminal's state once it runs, and returns when it has ended. */
bool opening_serve(Caller *caller, GError **error);
