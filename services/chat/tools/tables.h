/* tables.h - The built-in tools, each table in the file of its subject and ended by a zeroed row.
 */
#pragma once

#include "services/chat/tools/tool.h"

extern const Tool shell_tools[];
extern const Tool file_tools[];
extern const Tool code_tools[];
extern const Tool git_tools[];
extern const Tool terminal_tools[];
extern const Tool web_tools[];
extern const Tool pause_tools[];
extern const Tool remind_tools[];
extern const Tool swarm_tools[];
extern const Tool context_tools[];
extern const Tool finder_tools[];
extern const Tool mission_tools[];
extern const Tool worker_tools[];
extern const Tool memory_tools[];
extern const Tool skill_tools[];
extern const Tool knowledge_tools[];
extern const Tool room_tools[];
