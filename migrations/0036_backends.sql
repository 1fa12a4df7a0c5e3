-- The places, besides the built-in sandbox, where a project's files may live and its commands run.
CREATE TABLE backends (
    id uuid PRIMARY KEY, -- also the name of its store
    number smallint GENERATED ALWAYS AS IDENTITY UNIQUE, -- which its folders' ids carry
    name text NOT NULL,
    kind text NOT NULL,
    open_to text NOT NULL CHECK (open_to IN ('everyone', 'admins', 'nobody')),
    settings jsonb NOT NULL,
    sealed_secrets text NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now()
);
CREATE UNIQUE INDEX backends_name ON backends (lower(name));

-- As folder_backend() in common/sandbox/folder.h: 0 is the built-in sandbox.
CREATE FUNCTION backend_of(id uuid) RETURNS integer IMMUTABLE
    RETURN CASE WHEN get_byte(uuid_send(id), 6) >> 4 = 8
        THEN get_byte(uuid_send(id), 14) * 256 + get_byte(uuid_send(id), 15) ELSE 0 END;

ALTER TABLE projects ADD backend smallint GENERATED ALWAYS AS (nullif(backend_of(id), 0)) STORED
    CONSTRAINT projects_backend REFERENCES backends (number);
CREATE INDEX projects_on_backend ON projects (backend) WHERE backend IS NOT NULL;
