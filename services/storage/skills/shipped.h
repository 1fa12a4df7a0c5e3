/* shipped.h - The skills that come with Covey. */
#pragma once

#include "common/error.h"

/* Makes the table agree with this program's. Call as the service starts. */
bool shipped_skills_declare(GError **error);
