/* checks.h - The checks that the health page and `covey doctor` share. Each may block. */
#pragma once

#include "services/storage/health/findings.h"
#include "services/storage/health/survey.h"

/* Runs them all, and adds what they find to list. */
void checks_run(const Survey *survey, json_t *list);

/* Those that have files of their own. */
void check_backups(const Survey *survey, Findings *findings);
void check_database(const Survey *survey, Findings *findings);
void check_certificate(const Survey *survey, Findings *findings);
void check_backends(const Survey *survey, Findings *findings);
