-- Chats and their messages, and the index of those of the timed people, who have searched before.

INSERT INTO chats (id, owner_id, agent_id, project_id, title, one_off, has_mission, team_access,
                   shared, was_shared, version, nano_usd, created_at, updated_at)
    SELECT id, owner_id, agent_id, project_id, left(short, 60), n % 10 = 3, mission_id IS NOT NULL,
        CASE WHEN n % 100 = 1 THEN 'view' ELSE 'none' END::share_access,
        n % 25 = 1, n % 25 = 1, turns * 6, turns * 2500000::bigint, at - turns * interval '2 minutes', at
    FROM plan.chats JOIN plan.texts ON text_n = (n * 7919) % 100000;
INSERT INTO shares (chat_id, user_id, access)
    SELECT c.id, p.id, 'view' FROM plan.chats c JOIN plan.people p ON p.person = c.n / 25 % 199
    WHERE n % 25 = 1 AND n % 100 <> 1 AND p.id <> owner_id;

INSERT INTO messages (id, chat_id, owner_id, run_id, turn, version, role, mode, text, model,
                      tool_calls, call_id, tool, created_at)
    SELECT plan.id(at, 8, n * 4 + i), chat_id, owner_id, run_id, turn, turn + i,
        CASE i WHEN 0 THEN 'user'::message_role WHEN 2 THEN 'tool' ELSE 'assistant' END,
        CASE i WHEN 0 THEN 'general'::chat_mode END, CASE i WHEN 0 THEN short ELSE long END,
        CASE i % 2 WHEN 1 THEN 'scripted' END,
        CASE WHEN i = 1 AND n_messages = 4
            THEN '[{"id": "call", "name": "shell", "arguments": "{\"command\": \"ls\"}"}]'::json END,
        CASE i WHEN 2 THEN 'call' END, CASE i WHEN 2 THEN 'shell' END, at
    FROM (SELECT *, generate_series(0, n_messages - 1) AS i FROM plan.turns) t
    JOIN plan.texts ON text_n = (n * 7919 + i * 104729) % 100000;

INSERT INTO indexed_chats SELECT id, turns * 6 FROM plan.chats WHERE person <= 1 AND n % 10 <> 3;
INSERT INTO passages (subject_id, position, shelf, message_id, weight, words, title, text)
    SELECT id, 0, shelf, id, 1,
        array_to_tsvector(string_to_array(lower(text COLLATE "C"), ' ') || shelf), '', ''
    FROM messages, shelf_of('chat', owner_id) shelf WHERE chat_id IN (SELECT chat_id FROM indexed_chats);
