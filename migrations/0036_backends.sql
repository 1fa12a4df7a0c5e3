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

ALTER TABLE projects ADD CONSTRAINT projects_backend FOREIGN KEY (backend) REFERENCES backends (number);
CREATE INDEX projects_on_backend ON projects (backend) WHERE backend IS NOT NULL;
