-- Each configuration that an agent has had. The last is the one it has now.
CREATE TABLE agent_versions (
    agent_id uuid NOT NULL REFERENCES agents ON DELETE CASCADE,
    version integer NOT NULL,
    configuration json NOT NULL,
    changed json NOT NULL, -- the fields that differ from the version before
    restored_from integer,
    by_agent boolean NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (agent_id, version)
);

-- An erased person's row stays, for the ledger and the audit log to point to, and stays empty.
ALTER TABLE users ADD CONSTRAINT users_erased CHECK (
    erased_at IS NULL OR (deactivated_at IS NOT NULL AND password_hash IS NULL
                          AND name = 'Erased person' AND email = id || '@erased.invalid'));
