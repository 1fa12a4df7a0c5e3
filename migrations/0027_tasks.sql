-- A board's id is that of its person, its project or its mission. Its rows appear with first use.
CREATE TABLE boards (
    id uuid PRIMARY KEY REFERENCES graphs ON DELETE CASCADE,
    prefix text NOT NULL -- of its tasks' keys
);

-- What a task has beyond its node.
CREATE TABLE tasks (
    id uuid PRIMARY KEY REFERENCES nodes ON DELETE CASCADE,
    assignee_id uuid REFERENCES users, -- a person; an agent is on the node
    labels jsonb NOT NULL,
    template text
);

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
