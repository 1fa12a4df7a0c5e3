/* openapi.h - A service's operations as an OpenAPI 3.1 document. The build merges them all. */
#pragma once

#include "common/api/operation.h"

json_t *openapi_document(OperationTable table);
