/* scope.h - Whom a memory, a document or the like is for.
 *
 * Its table has `owner_id uuid`, `scope record_scope` and `project_id uuid`. The rule itself is in
 * SQL: may_read(scope, owner_id, project_id, person), and may_add_to(project_id, person).
 */
#pragma once

#define SCOPE_CHOICES "private project team"
