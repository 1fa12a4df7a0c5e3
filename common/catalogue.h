/* catalogue.h - The tools table: what each service offers to agents. */
#pragma once

#include "common/api/operation.h"

/* Replaces the tools that source declared before. Each of tools is an object with the table's
 * columns, less service. */
bool catalogue_declare(const char *source, const json_t *tools, GError **error);

/* Declares those of a service's operations that are marked as tools. */
bool catalogue_declare_operations(const char *service, OperationTable table, GError **error);
