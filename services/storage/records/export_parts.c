#include "services/storage/records/export_parts.h"

#include "common/chat/chat.h"
#include "common/heartbeat/settings.h"

#define NO_ID "'00000000-0000-0000-0000-000000000000'"

/* The person's rows in a table with ids. The larger a row can be, the lower the limit. */
#define SELECT_OWNED(table, limit, columns)                                                        \
    "SELECT " columns ", id AS _cursor FROM " table " WHERE owner_id = $2"                         \
    " AND id > coalesce($1::uuid, " NO_ID ") ORDER BY id LIMIT " limit

/* The same for a table whose key is a version of a parent that the person owns. */
#define SELECT_VERSIONED(table, parent_id, parents, columns)                                       \
    "SELECT " columns ", json_build_array(" parent_id ", version) AS _cursor FROM " table          \
    " WHERE " parent_id " IN (SELECT id FROM " parents " WHERE owner_id = $2)"                     \
    " AND (" parent_id ", version) > (coalesce($1::json->>0, " NO_ID ")::uuid,"                    \
    "  coalesce($1::json->>1, '0')::bigint) ORDER BY " parent_id ", version LIMIT 50"

/* The person's rows of a table that is indexed only by chat and key. */
#define SELECT_IN_CHATS(table, key, chats, limit, columns)                                         \
    "SELECT m.* FROM chats c, LATERAL (SELECT " columns ", " key " AS _key,"                       \
    "  json_build_array(chat_id, " key ") AS _cursor FROM " table                                  \
    " m WHERE chat_id = c.id AND owner_id = $2"                                                    \
    "  AND " key " > CASE c.id WHEN ($1::json->>0)::uuid THEN ($1::json->>1)::bigint ELSE -1 END"  \
    "  ORDER BY " key " LIMIT " limit ") m"                                                        \
    " WHERE (" chats ") AND c.id >= coalesce($1::json->>0, " NO_ID                                 \
    ")::uuid ORDER BY c.id, _key LIMIT " limit

#define MESSAGE_COLUMNS                                                                            \
    "id, chat_id, run_id, owner_id AS user_id, role, origin, coalesce(whole_text, text) AS text,"  \
    " reasoning, model, tool_calls, call_id, tool, is_error, details, created_at,"                 \
    " array_to_json(array(SELECT attachment_id FROM message_attachments"                           \
    "  WHERE message_id = m.id AND m.has_attachments ORDER BY position)) AS attachment_ids"

const char export_messages_sql[] =
    "SELECT " MESSAGE_COLUMNS ", json_build_array(turn, version) AS _cursor FROM messages m"
    " WHERE chat_id = $2 AND (turn, version) > (coalesce($1::json->>0, '-1')::bigint,"
    "  coalesce($1::json->>1, '-1')::bigint) ORDER BY turn, version LIMIT 50";

/* No index has a person's chats in the order of their ids, so each page would sort them all. */
const char export_chat_batches_sql[] =
    "SELECT array_agg(id) AS ids, '' AS _cursor FROM (SELECT id, row_number() OVER (ORDER BY id) / 50 AS batch"
    " FROM chats WHERE owner_id = $2) c WHERE $1::text IS NULL GROUP BY batch ORDER BY batch";

const char export_chats_sql[] =
    "SELECT id, title, mode, agent_id, project_id, parent_id, api_name, instructions, team_access,"
    " created_at, updated_at, '' AS _cursor FROM chats WHERE id = ANY ($2::uuid[])"
    " AND $1::text IS NULL ORDER BY id";

const char export_attachments_sql[] = SELECT_OWNED(
    "attachments", "500", "id, name, media_type, octet_length(content) AS size, created_at");

const char export_documents_sql[] =
    SELECT_OWNED("documents", "500", "id, title, name, url, scope, project_id, created_at");

const char export_folders_sql[] =
    SELECT_OWNED("(SELECT id, id AS owner_id, 'files' AS path, 'own' AS name FROM users"
                 " UNION ALL SELECT id, owner_id, 'files/projects/' || id, name FROM projects"
                 " UNION ALL SELECT id, owner_id, 'files/chats', id::text FROM chats"
                 "  WHERE was_shared AND project_id IS NULL) folders",
                 "500", "id, path, name");

const ExportPart export_parts[] = {
    { "account.json",
      "SELECT id, email, name, role, time_zone, last_login_at, created_at, (SELECT to_json(s) FROM"
      " (SELECT issuer, subject FROM sso_identities WHERE owner_id = $2) s) AS single_sign_on,"
      " id AS _cursor FROM users WHERE id = $2 AND $1::uuid IS NULL" },
    { "tokens.json", SELECT_OWNED("tokens", "500",
                                  "id, name, to_json(scopes) AS scopes, expires_at, last_used_at,"
                                  " created_at") },
    { "secrets.json", SELECT_OWNED("secrets", "500", "id, name, hosts, created_at") },
    { "git-credentials.json",
      SELECT_OWNED("git_credentials", "500", "id, url, username, created_at") },
    { "mcp-servers.json",
      SELECT_OWNED("(SELECT * FROM mcp_servers WHERE NOT is_extension) s", "50",
                   "id, name, description, scope, url, command, network, enabled, created_at") },
    { "skills.json",
      SELECT_OWNED("(SELECT *, skills AS whole FROM skills WHERE extension_id IS NULL) s", "1",
                   "id, name, scope, project_id, source, front_matter || body AS text, created_at,"
                   " array_to_json(array(SELECT json_build_object('path', path, 'base64',"
                   "  encode(content, 'base64')) FROM skill_files(whole))) AS files") },
    { "extensions.json", SELECT_OWNED("extensions JOIN mcp_servers USING (id)", "50",
                                      "id, scope, enabled, digest, manifest, created_at") },
    { "providers.json",
      SELECT_OWNED(
          "providers p", "50",
          "id, name, kind, base_url, visibility, created_at, array_to_json(array(SELECT"
          " to_jsonb(m) - 'provider_id' - 'position' FROM provider_models m WHERE provider_id = p.id"
          " ORDER BY position)) AS models") },
    { "agents.json",
      SELECT_OWNED(
          "agents", "50",
          "id, name, team_access, reports_to, created_at, (SELECT configuration FROM agent_versions"
          " WHERE agent_id = id ORDER BY version DESC LIMIT 1) AS configuration") },
    { "agent-versions.json",
      SELECT_VERSIONED("agent_versions", "agent_id", "agents",
                       "agent_id, version, configuration, restored_from, by_agent, created_at") },
    { "heartbeats.json",
      SELECT_OWNED(
          "heartbeats h", "50",
          "id AS agent_id, " HEARTBEAT_COLUMNS ", paused_reason, created_at,"
          " array_to_json(array(SELECT text FROM wakes WHERE heartbeat_id = h.id ORDER BY id)) AS wakes") },
    { "terminals.json",
      SELECT_OWNED("terminals", "500", "id, project_id, name, command, exit_code, created_at") },
    { "projects.json",
      SELECT_OWNED("(SELECT * FROM projects LEFT JOIN git_remotes ON project_id = id) p", "500",
                   "id, name, team_access, url AS git_remote, created_at") },
    { "memories.json",
      SELECT_OWNED("memories", "500",
                   "id, text, scope, project_id, pinned, times, source, chat_id, run_id,"
                   " created_at, updated_at") },
    { "proposals.json",
      SELECT_OWNED("proposals", "500",
                   "id, text, to_json(replaces) AS replaces, reason, rejected, source, chat_id,"
                   " run_id, created_at") },
    { "reflection.json", "SELECT agent_id, reflected_at, error, '' AS _cursor FROM reflections"
                         " WHERE owner_id = $2 AND $1::text IS NULL" },
    { "missions.json",
      SELECT_OWNED(
          "missions m", "20",
          "id, chat_id, title, goal, criteria, check_command, status, reason, created_at,"
          " array_to_json(array(SELECT to_jsonb(s) - 'mission_id' FROM milestones s WHERE mission_id = m.id ORDER BY id)) AS milestones,"
          " array_to_json(array(SELECT to_jsonb(p) - 'mission_id' FROM planned_tasks p WHERE mission_id = m.id ORDER BY number)) AS plan,"
          " array_to_json(array(SELECT to_jsonb(w) - 'mission_id' FROM wave_tasks w WHERE mission_id = m.id ORDER BY wave, number)) AS waves,"
          " array_to_json(array(SELECT to_jsonb(r) - 'mission_id' FROM reports r WHERE mission_id = m.id ORDER BY id)) AS reports") },
    { "work.json",
      SELECT_OWNED(
          "nodes n", "20",
          "id, graph_id, (SELECT face FROM graphs WHERE id = graph_id), number, title, brief,"
          " agent_id, command, data, status, chat_id, result, error, created_at, finished_at,"
          " array_to_json(array(SELECT blocker_id FROM blockers WHERE node_id = n.id)) AS blocked_by") },
    { "swarm-events.json",
      "SELECT id, swarm_id, type, from_name, to_name, text, outcome, reply, created_at,"
      " json_build_array(swarm_id, id) AS _cursor FROM swarm_events"
      " WHERE swarm_id IN (SELECT id FROM swarms WHERE owner_id = $2) AND (swarm_id, id) >"
      " (coalesce($1::json->>0, " NO_ID ")::uuid, coalesce($1::json->>1, " NO_ID ")::uuid)"
      " ORDER BY swarm_id, id LIMIT 20" },
    { "swarm-members.json",
      SELECT_OWNED(
          "(SELECT m.id, swarm_id, m.name, chat_id, t.state, owner_id FROM swarm_member_states t"
          " JOIN swarm_members m ON m.id = member_id JOIN swarms s ON s.id = swarm_id) m",
          "20", "id, swarm_id, name, chat_id, state") },
    { "swarms.json",
      SELECT_OWNED(
          "swarms s", "1",
          "id, name, project_id, rehearsal, seed, state, created_at, array_to_json(array(SELECT"
          " to_jsonb(o) - 'swarm_id' FROM swarm_overlay o WHERE swarm_id = s.id ORDER BY seq)) AS overlay") },
    { "tasks.json",
      SELECT_OWNED("nodes n JOIN tasks USING (id)", "500",
                   "id, task_key(n) AS key, title, assignee_id AS user_id, labels, template") },
    { "task-comments.json",
      SELECT_OWNED("task_comments", "200", "id, task_id, agent_name, text, created_at") },
    { "workflows.json",
      SELECT_OWNED("workflows", "20", "id, name, visibility, version, definition, created_at") },
    { "workflow-acceptances.json",
      SELECT_OWNED("(SELECT *, workflow_id AS id FROM workflow_acceptances) a", "500",
                   "workflow_id, version") },
    { "workflow-runs.json",
      SELECT_OWNED("workflow_runs", "20",
                   "id, workflow_id, version, definition, source, input, status, error, created_at,"
                   " finished_at") },
    { "rooms.json",
      SELECT_OWNED(
          "rooms r", "200",
          "id, name, mode, unaddressed, chain_limit, created_at,"
          " array_to_json(array(SELECT agent_id FROM room_agents WHERE room_id = r.id"
          "  ORDER BY position)) AS agent_ids,"
          " array_to_json(array(SELECT user_id FROM room_people WHERE room_id = r.id)) AS user_ids") },
    { "room-messages.json",
      SELECT_OWNED("room_messages", "50",
                   "id, room_id, number, kind, agent_id, name, text, reply_to, created_at") },
    { "room-reactions.json", SELECT_OWNED("room_reactions", "500", "id, message_id, name, emoji") },
    { "messages-in-other-chats.json",
      SELECT_IN_CHATS("messages", "version", "c.owner_id <> $2 AND " SQL_OPEN_TO_OTHERS, "50",
                      MESSAGE_COLUMNS) },
    { "summaries.json",
      SELECT_VERSIONED("compactions", "chat_id", "chats", "chat_id, summary, created_at") },
    { "runs.json",
      SELECT_IN_CHATS("runs", "turn", "c.owner_id = $2 OR " SQL_OPEN_TO_OTHERS, "500",
                      "id, chat_id, status, error, partial_text, created_at, finished_at") },
    { "approvals.json",
      SELECT_OWNED("approvals", "50",
                   "id, run_id, tool, arguments, status, always, reason, created_at,"
                   " decided_at") },
    { "attachments.json", export_attachments_sql },
    { "documents.json", export_documents_sql },
    { "wiki.json",
      "SELECT page_id, scope, project_id, v.version, title, aliases, text, by_agent, created_at,"
      " json_build_array(page_id, v.version) AS _cursor"
      " FROM wiki_versions v JOIN wiki_pages p ON p.id = page_id WHERE author_id = $2"
      " AND (page_id, v.version) > (coalesce($1::json->>0, " NO_ID ")::uuid,"
      "  coalesce($1::json->>1, '0')::integer) ORDER BY page_id, v.version LIMIT 20" },
    { "shares.json",
      "SELECT s.agent_id, s.project_id, s.chat_id, s.user_id, s.access, '' AS _cursor FROM shares s"
      " LEFT JOIN agents a ON a.id = s.agent_id LEFT JOIN projects p ON p.id = s.project_id"
      " LEFT JOIN chats c ON c.id = s.chat_id"
      " WHERE $1::text IS NULL AND $2 IN (s.user_id, a.owner_id, p.owner_id, c.owner_id)" },
    { "share-links.json",
      SELECT_OWNED("share_links", "500", "id, chat_id, title, expires_at, created_at") },
    { "connectors.json",
      SELECT_OWNED("(SELECT * FROM connectors WHERE kind <> 'webhook') k", "50",
                   "id, kind, name, agent_id, room_id, api_base, transport, enabled,"
                   " to_json(allow_senders) AS allow_senders, created_at") },
    { "identities.json",
      SELECT_OWNED("(SELECT i.*, k.kind, i.user_id AS owner_id FROM identities i"
                   " JOIN connectors k ON k.id = i.connector_id) i",
                   "500", "id, connector_id, kind, sender_id, name, created_at") },
    { "notifications.json", SELECT_OWNED("notifications", "500", "id, text, read, created_at") },
    { "webhooks.json",
      SELECT_OWNED("webhooks", "50",
                   "id, name, scheme, agent_id, project_id, prompt, to_json(events) AS events,"
                   " workflow_id, trusted, enabled, created_at") },
    { "webhook-receipts.json",
      SELECT_OWNED("(SELECT r.*, w.owner_id FROM webhook_receipts r"
                   " JOIN webhooks w ON w.id = r.webhook_id) r",
                   "2000", "id, webhook_id, event, outcome, reason, chat_id, run_id, created_at") },
    { "subscriptions.json",
      SELECT_OWNED("subscriptions JOIN connectors USING (id, owner_id)", "500",
                   "id, name, url, to_json(events) AS events, enabled, created_at") },
    { "schedules.json",
      SELECT_OWNED(
          "schedules", "50",
          "id, kind, name, prompt, status, description, cron, every_seconds, time_zone,"
          " starts_at, ends_at, missed, overlap, workflow_id, agent_id, chat_id, project_id, conversation_id, created_at") },
    { "schedule-history.json",
      SELECT_OWNED(
          "(SELECT o.*, s.owner_id FROM occurrences o JOIN schedules s ON s.id = o.schedule_id) o",
          "2000",
          "id, schedule_id, due_at, last_due_at, count, outcome, reason, manual, run_id, created_at") },
    { "budgets.json", SELECT_OWNED("budgets", "500",
                                   "id, user_id, agent_id, project_id, period, cap * 1e-9 AS usd,"
                                   " created_at") },
    { "ledger.json",
      "SELECT id, created_at, agent_id, project_id, run_id, provider_id, model, purpose,"
      " input_tokens, cached_tokens, cache_write_tokens, output_tokens, reasoning_tokens,"
      " nano_usd * 1e-9 AS usd, unpriced, estimated, milliseconds,"
      " created_at || '_' || id AS _cursor FROM ledger WHERE user_id = $2"
      " AND (created_at, id) > (coalesce(split_part($1, '_', 1)::timestamptz, '-infinity'),"
      "  coalesce(split_part($1, '_', 2), " NO_ID ")::uuid) ORDER BY created_at, id LIMIT 2000" },
    { "audit.json",
      SELECT_OWNED(
          "(SELECT *, user_id AS owner_id FROM audit_log) l", "2000",
          "id, created_at, action, subject_id, outcome, agent_id, run_id, address, details") },
    { 0 },
};
