/* trip.h - One request to whichever sandbox has a folder. Only its clients here use it.
 *
 * Its failures are those that sandbox.h describes.
 */
#pragma once

#include "common/cancel.h"
#include "common/sandbox/patience.h"
#include "common/sandbox/signature.h"

#define TRIP_TOO_MUCH "The sandbox sent more than it was asked for, and was cut off."

typedef struct Trip Trip;

/* If the backend cannot be used, the first read says so. cancel must outlive the trip. */
Trip *trip_begin(int backend, Signed request, Patience patience, Cancel *cancel);

/* As http_read(). It gives up soon after another backend has gone silent, however patient. */
gssize trip_read(Trip *trip, GString *out, GError **error);

/* Returns the rest of the answer's body, after its start, which it consumes. */
GBytes *trip_finish(Trip *trip, GString *start, GError **error);

void trip_free(Trip *trip);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Trip, trip_free)
