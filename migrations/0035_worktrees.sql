-- The worktree in which its tools work, in place of its project's files.
ALTER TABLE chats ADD tree_id uuid;
CREATE INDEX chats_by_tree ON chats (tree_id) WHERE tree_id IS NOT NULL;

CREATE TYPE tree_files AS ENUM (
    'none',
    'partial', -- it is being made or removed, and holds nobody's work
    'whole');

-- A task's worktree and branch. It has the task's id, and outlives a deleted one until its work is safe.
CREATE TABLE worktrees (
    id uuid PRIMARY KEY,
    task_id uuid UNIQUE REFERENCES nodes ON DELETE SET NULL,
    project_id uuid NOT NULL REFERENCES projects ON DELETE CASCADE,
    resolves uuid, -- the task whose conflict this one is for
    files tree_files NOT NULL DEFAULT 'none',
    committed_at timestamptz, -- until a run follows, anything uncommitted there is a check's litter

    branch text NOT NULL,
    has_branch boolean NOT NULL DEFAULT false, -- in the project
    target text,                               -- the branch that it is merged into, once known

    -- Commits.
    tip text,     -- the target's, when the tree last met it
    base text,    -- the task's change lies between these two
    head text,
    checked text, -- it has passed, and waits to land
    landed text,

    changed jsonb NOT NULL DEFAULT '[]', -- the first files that differ from base to head
    conflicts jsonb NOT NULL DEFAULT '[]',
    waits_for text,

    -- Its place in the project's line for merging, which it holds while that lease is its node's.
    line_lease uuid,
    in_line_since timestamptz,

    lease uuid, -- these two are for removing it
    deadline timestamptz NOT NULL DEFAULT '-infinity'
);
CREATE INDEX worktrees_by_project ON worktrees (project_id);
CREATE INDEX worktrees_open ON worktrees (project_id) WHERE files <> 'none' OR task_id IS NULL;

-- Several boards may have the same keys.
CREATE FUNCTION task_branch(n nodes) RETURNS text STABLE
    RETURN 'task-' || task_key(n) || '-' || right(n.id::text, 6);

-- Whether work has begun that must go on in a worktree, whatever its board now says.
CREATE FUNCTION is_begun(w worktrees) RETURNS boolean IMMUTABLE
    RETURN w.files = 'whole' OR w.has_branch OR w.resolves IS NOT NULL;

CREATE FUNCTION is_committed(w worktrees) RETURNS boolean STABLE
    RETURN w.committed_at IS NOT NULL AND w.task_id IS NOT NULL AND NOT EXISTS (
        SELECT FROM chats c JOIN runs r ON r.chat_id = c.id
        WHERE c.tree_id = w.id AND coalesce(r.finished_at, 'infinity') > w.committed_at);

-- Whether a turn or a worker is at work there, or is about to be.
CREATE FUNCTION is_in_use(w worktrees) RETURNS boolean STABLE
    RETURN EXISTS (SELECT FROM chats c WHERE c.tree_id = w.id AND (
        EXISTS (SELECT FROM runs WHERE chat_id = c.id AND finished_at IS NULL)
        OR EXISTS (SELECT FROM nodes WHERE graph_id = c.id AND finished_at IS NULL)
        OR EXISTS (SELECT FROM workers WHERE graph_id = c.id AND owed)));

-- A mission's board falls back on its project's.
CREATE FUNCTION board_check(n nodes) RETURNS text STABLE
    RETURN coalesce((SELECT check_command FROM boards WHERE id = n.graph_id),
                    (SELECT check_command FROM boards WHERE id = n.project_id));

CREATE FUNCTION merge_state(w worktrees, n nodes) RETURNS text STABLE
    RETURN CASE
        WHEN w.files = 'none' AND w.has_branch THEN 'kept'
        WHEN w.landed IS NOT NULL OR (w.files = 'none' AND n.finished_at IS NOT NULL)
            THEN CASE WHEN w.head IS NULL THEN 'unchanged' ELSE 'merged' END
        WHEN n.finished_at IS NOT NULL THEN 'saving'
        WHEN n.status = 'checking' THEN CASE WHEN w.waits_for IS NULL THEN 'merging' ELSE 'waiting' END
        WHEN w.conflicts <> '[]' AND w.resolves IS NULL THEN 'conflict'
        ELSE 'working' END;
