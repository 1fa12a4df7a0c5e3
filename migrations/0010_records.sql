CREATE INDEX audit_log_by_time ON audit_log (created_at);
CREATE INDEX audit_log_by_noun ON audit_log (split_part(action, ' ', 1), id);
CREATE INDEX audit_log_by_agents ON audit_log (id) WHERE run_id IS NOT NULL;
CREATE INDEX audit_log_refused ON audit_log (id) WHERE outcome = 'refused';

-- Services forbid scans by making them seem vastly dear. Without this index, a query that asks after
-- the stop would bear that cost whatever it did, and could not tell its good plans from its bad.
CREATE INDEX emergency_stop_scope ON emergency_stop (scope);

CREATE INDEX notifications_unread ON notifications (owner_id, id) WHERE NOT read;

-- For exporting and erasing a person.
CREATE INDEX attachments_owner ON attachments (owner_id, id);
CREATE INDEX shares_by_user ON shares (user_id);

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
