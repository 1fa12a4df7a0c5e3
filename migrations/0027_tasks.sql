-- A board's id is that of its person, its project or its mission. Its rows appear with first use.
CREATE TABLE boards (
    id uuid PRIMARY KEY REFERENCES graphs ON DELETE CASCADE,
    prefix text NOT NULL, -- of its tasks' keys
    worktrees boolean NOT NULL DEFAULT true,
    check_command text -- for a task in a worktree that has none of its own
);

-- What a task has beyond its node.
CREATE TABLE tasks (
    id uuid PRIMARY KEY REFERENCES nodes ON DELETE CASCADE,
    assignee_id uuid REFERENCES users ON DELETE SET NULL, -- a person; an agent is on the node
    labels jsonb NOT NULL,
    template text
);
CREATE INDEX tasks_by_assignee ON tasks (assignee_id) WHERE assignee_id IS NOT NULL;

CREATE TABLE task_comments (
    id uuid PRIMARY KEY,
    task_id uuid NOT NULL REFERENCES tasks ON DELETE CASCADE,
    owner_id uuid NOT NULL REFERENCES users,
    agent_name text, -- if an agent wrote it for them
    text text NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX task_comments_of ON task_comments (task_id, id);
CREATE INDEX task_comments_owner ON task_comments (owner_id, id);

-- "Web site" gives WEB.
CREATE FUNCTION prefix_for(project_name text) RETURNS text IMMUTABLE
    RETURN coalesce(upper(substring(project_name COLLATE "C" FROM '[A-Za-z]{2,3}')), 'P');

CREATE FUNCTION task_key(n nodes) RETURNS text STABLE
    RETURN (SELECT prefix FROM boards WHERE id = n.graph_id) || '-' || n.number;

CREATE FUNCTION task_status(status node_status) RETURNS text STABLE
    RETURN CASE status WHEN 'held' THEN 'backlog' WHEN 'ready' THEN 'queued'
                       WHEN 'waiting' THEN 'queued' ELSE status::text END;

-- The one rule for who may see and change a board. With a run, it is an agent that asks: it changes
-- only the boards that its chat is near, and in a shared chat sees only those of them that are
-- shared too. The nearest, with a nearness of 1, is the board of the task that it is doing.
-- A project's board is always shared, since the project may be at any time.
CREATE FUNCTION boards_for(person uuid, run uuid) RETURNS TABLE (id uuid, kind text, name text,
    prefix text, owner_id uuid, project_id uuid, shared boolean, access text, nearness integer)
STABLE BEGIN ATOMIC
    SELECT b.id, b.kind, b.name, coalesce((SELECT prefix FROM boards WHERE id = b.id), b.prefix),
        b.owner_id, b.project_id, b.shared,
        CASE WHEN run IS NULL OR nearness IS NOT NULL THEN b.access ELSE 'view' END, nearness
    FROM (SELECT person AS id, 'own' AS kind, 'Your tasks' AS name, 'T' AS prefix,
              person AS owner_id, NULL::uuid AS project_id, false AS shared, 'owner' AS access
          UNION ALL SELECT p.id, 'project', p.name, prefix_for(p.name), p.owner_id, p.id, true,
              access_of(p.id, p.owner_id, p.team_access, person)
          FROM projects p WHERE may(p, person, 'view')
          UNION ALL SELECT m.id, 'mission', m.title, 'M', m.owner_id, c.project_id, c.shared, 'owner'
          FROM missions m JOIN chats c ON c.id = m.chat_id WHERE m.owner_id = person) b
    LEFT JOIN (runs r JOIN chats c ON c.id = r.chat_id) ON r.id = run,
    array_position(ARRAY[c.graph_id, r.mission_id, c.project_id, person], b.id) nearness
    WHERE c.shared IS NOT TRUE OR (b.shared AND nearness IS NOT NULL);
END;
