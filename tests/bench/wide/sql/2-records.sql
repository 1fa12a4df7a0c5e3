-- What turns leave besides messages, and people's other records.

INSERT INTO runs (id, chat_id, owner_id, turn, version, status, error, in_history, steps, mission_id,
                  input_tokens, output_tokens, nano_usd, created_at, started_at, finished_at)
    SELECT run_id, chat_id, owner_id, turn, turn + 5,
        CASE WHEN n % 200 = 0 THEN 'failed'::run_status ELSE 'completed' END,
        CASE WHEN n % 200 = 0 THEN 'The provider was overloaded.' END, true, n_messages / 2, mission_id,
        n % 9000, n % 700, n % 5000000, at, at, at + interval '0.9 s'
    FROM plan.turns;
INSERT INTO ledger (id, created_at, user_id, agent_id, project_id, mission_id, run_id, provider_id,
                    model, purpose, input_tokens, cached_tokens, cache_write_tokens, output_tokens,
                    reasoning_tokens, nano_usd, unpriced, estimated, milliseconds)
    SELECT plan.id(at, 9, n * 2 + i), at, owner_id, agent_id, project_id, mission_id, run_id,
        (SELECT id FROM providers WHERE name = 'Generated'), 'model-' || get_byte(uuid_send(agent_id), 15) % 7,
        'reply', n % 9000, n % 9000 / 2, 0, n % 700, 0, n % 5000000, false, false, 900
    FROM (SELECT *, generate_series(0, n_messages / 2 - 1) AS i FROM plan.turns) t;
INSERT INTO approvals (id, owner_id, chat_id, turn, run_id, call_id, tool, arguments, status,
                       created_at, expires_at, decided_at)
    SELECT plan.id(at, 10, n), owner_id, chat_id, turn, run_id, 'call', 'shell', '{"command": "ls"}',
        'allowed', at, at, at
    FROM plan.turns WHERE n % 45 = 0;
INSERT INTO audit_log (id, created_at, user_id, action, subject_id, outcome, details, address)
    SELECT plan.id(at, 11, n), at, owner_id,
        (ARRAY['chats create', 'chats update', 'agents update', 'account login'])[n / 3 % 4 + 1],
        (ARRAY[chat_id, chat_id, agent_id, owner_id])[n / 3 % 4 + 1],
        CASE WHEN n % 300 = 0 THEN 'refused'::audit_outcome ELSE 'done' END, '{"title": "…"}', '192.0.2.1'
    FROM plan.turns WHERE n % 3 = 0;
INSERT INTO notifications (id, owner_id, text, path, read, created_at)
    SELECT plan.id(at, 12, n), owner_id, short, '/chats/' || id, n < 99000, at
    FROM plan.chats JOIN plan.texts ON text_n = n WHERE n % 2 = 0;
INSERT INTO attachments (id, owner_id, name, media_type, content, created_at)
    SELECT plan.id(at, 13, n), owner_id, n || '.txt', 'text/plain', convert_to(long, 'UTF8'), at
    FROM plan.chats JOIN plan.texts ON text_n = n WHERE n % 10 = 7;
INSERT INTO message_attachments
    SELECT plan.id(t.at, 8, t.n * 4), 0, plan.id(c.at, 13, c.n), c.owner_id
    FROM plan.chats c JOIN plan.turns t ON t.chat_id = c.id AND turn = 1 WHERE c.n % 10 = 7;

INSERT INTO missions (id, owner_id, chat_id, title, goal, criteria, check_command, status, turns,
                      created_at, changed_at)
    SELECT mission_id, owner_id, id, left(short, 60), long, short, '', 'completed', turns, at, at
    FROM plan.chats JOIN plan.texts ON text_n = n % 100000 WHERE mission_id IS NOT NULL;
INSERT INTO milestones SELECT plan.id(at, 14, n), mission_id, 'progress', short, at
    FROM plan.turns JOIN plan.texts ON text_n = n % 100000 WHERE mission_id IS NOT NULL AND n % 5 = 0;

-- None falls due for a month.
INSERT INTO schedules (id, owner_id, kind, name, prompt, depth, has_own_chat, agent_id, chat_id,
                       every_seconds, starts_at, time_zone, description, missed, overlap, due_at, next_at)
    SELECT plan.id(at, 15, n), owner_id, 'schedule', left(short, 40), short, 0, false, agent_id, id,
        2592000, at, 'UTC', 'Every 30 days', 'merge', 'skip', now() + '30 days', now() + '30 days'
    FROM plan.chats JOIN plan.texts ON text_n = n % 100000 WHERE n % 100 = 0;
INSERT INTO occurrences (id, schedule_id, outcome, due_at, last_due_at, count, manual, run_id, created_at)
    SELECT plan.id(t.at, 16, t.n), s.id, 'run', t.at, t.at, 1, false, run_id, t.at
    FROM plan.turns t JOIN schedules s USING (chat_id);

-- Every project has a board of 50 tasks, most of them done, and every other one a room of 500 messages.
INSERT INTO graphs (id, owner_id, face, width, project_id, last_number)
    SELECT project_id, owner_id, 'task', 4, project_id, 50 FROM plan.places;
INSERT INTO boards SELECT project_id, 'PRO' FROM plan.places;
INSERT INTO nodes (id, graph_id, number, owner_id, project_id, shared, depth, bound, title, brief,
                   priority, max_attempts, data, status, next_at, finished_at)
    SELECT plan.id(plan.at(i, 50), 17, place), project_id, i, owner_id, project_id, true, 0, false,
        left(short, 60), long, 1, 3, '{}', CASE WHEN i > 45 THEN 'held'::node_status ELSE 'completed' END,
        now(), CASE WHEN i <= 45 THEN plan.at(i, 50) END
    FROM plan.places CROSS JOIN generate_series(1, 50) i JOIN plan.texts ON text_n = place * 50 + i;
INSERT INTO tasks (id, labels) SELECT id, '[]' FROM nodes;

CREATE UNLOGGED TABLE plan.rooms AS
    SELECT plan.id(plan.at(0, 1), 18, place) AS id, * FROM plan.places WHERE place % 2 = 0;
INSERT INTO graphs (id, owner_id, face, width) SELECT id, owner_id, 'room', 1 FROM plan.rooms;
INSERT INTO rooms SELECT id, owner_id, 'Room ' || place, 'sequential', 'nobody', 8, 500 FROM plan.rooms;
INSERT INTO room_people SELECT id, owner_id FROM plan.rooms;
INSERT INTO room_agents SELECT id, agent_id, 0 FROM plan.rooms;
INSERT INTO room_messages (id, room_id, number, kind, owner_id, name, text, created_at)
    SELECT plan.id(plan.at(i, 500), 19, place), id, i, 'person', owner_id, 'Person', short, plan.at(i, 500)
    FROM plan.rooms CROSS JOIN generate_series(1, 500) i JOIN plan.texts ON text_n = place * 250 + i - 1;

-- A memory for each chat, and a page and a document for some. One in twenty is the team's.
CREATE UNLOGGED TABLE plan.notes AS
    SELECT n, at, owner_id, id AS chat_id, short, long,
        CASE WHEN n % 20 = 7 THEN 'team'::record_scope ELSE 'private' END AS scope,
        CASE WHEN n % 20 <> 7 THEN owner_id END AS audience
    FROM plan.chats JOIN plan.texts ON text_n = n - 1;
INSERT INTO memories (id, owner_id, scope, text, fingerprint, pinned, source, chat_id, created_at, updated_at)
    SELECT plan.id(at, 20, n), owner_id, scope, short, md5(n || short), n % 500 = 0, 'chat', chat_id, at, at
    FROM plan.notes;
INSERT INTO wiki_pages SELECT plan.id(at, 21, n), owner_id, scope, NULL, 1, ARRAY['page ' || n],
        ARRAY['page ' || n + 620], ARRAY['Page ' || n + 620]
    FROM plan.notes WHERE n % 31 = 0;
INSERT INTO wiki_versions SELECT plan.id(at, 21, n), 1, 'Page ' || n, '[]', long, owner_id, false, NULL, at
    FROM plan.notes WHERE n % 31 = 0;
INSERT INTO documents (id, owner_id, scope, title, name, content, status, format, text, length, read_at)
    SELECT plan.id(at, 22, n), owner_id, scope, 'Document ' || n, n || '.txt', convert_to(long, 'UTF8'),
        'ready', 'text', long, length(long), at
    FROM plan.notes WHERE n % 37 = 0;
INSERT INTO passages (subject_id, position, shelf, owner_id, weight, fades_from, words, title, text)
    SELECT plan.id(at, k.number, n), 0, shelf, owner_id, 1, CASE kind WHEN 'memory' THEN at END,
        to_tsvector('simple', text) || array_to_tsvector(ARRAY[shelf]), '', text
    FROM plan.notes
    JOIN (VALUES ('memory', 20, 1), ('page', 21, 31), ('document', 22, 37)) k (kind, number, every)
        ON n % every = 0,
    shelf_of(kind, audience) shelf,
    LATERAL (SELECT CASE kind WHEN 'memory' THEN short ELSE long END AS text) chosen;
