/* operations.h - The storage service's operations, each table in the file of its subject. */
#pragma once

#include "common/api/operation.h"

extern const Operation health_operations[];
extern const Operation status_operations[];
extern const Operation metrics_operations[];
extern const Operation setup_operations[];
extern const Operation account_operations[];
extern const Operation team_operations[];
extern const Operation link_operations[];
extern const Operation factor_operations[];
extern const Operation token_operations[];
extern const Operation preset_operations[];
extern const Operation provider_operations[];
extern const Operation local_model_operations[];
extern const Operation secret_operations[];
extern const Operation engine_operations[];
extern const Operation agent_operations[];
extern const Operation starter_operations[];
extern const Operation skill_operations[];
extern const Operation skill_import_operations[];
extern const Operation backend_operations[];
extern const Operation project_operations[];
extern const Operation share_operations[];
extern const Operation share_link_operations[];
extern const Operation budget_operations[];
extern const Operation notification_operations[];
extern const Operation memory_operations[];
extern const Operation proposal_operations[];
extern const Operation audit_operations[];
extern const Operation backup_operations[];
extern const Operation usage_operations[];
extern const Operation export_operations[];
extern const Operation erase_operations[];
extern const Operation sso_admin_operations[];
extern const Operation sso_browser_operations[];
extern const Operation document_operations[];
extern const Operation wiki_operations[];
