/* version.h - The one place that names this release. */
#pragma once

#define COVEY_VERSION "0.1.0"
