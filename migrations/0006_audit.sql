CREATE TYPE audit_outcome AS ENUM ('done', 'refused');

-- An entry outlives whatever it names, so it has no foreign keys. It holds ids and settings, and
-- never text that somebody wrote.
CREATE TABLE audit_log (
    id uuid PRIMARY KEY,
    created_at timestamptz NOT NULL DEFAULT now(),
    user_id uuid,  -- NULL for a stranger, or the server's own command line
    agent_id uuid, -- these two are set if an agent acted for that person
    run_id uuid,
    action text NOT NULL,
    subject_id uuid,
    outcome audit_outcome NOT NULL,
    details json NOT NULL,
    address text
);
CREATE INDEX audit_log_by_user ON audit_log (user_id, id);
CREATE INDEX audit_log_by_subject ON audit_log (subject_id, id) WHERE subject_id IS NOT NULL;
CREATE INDEX audit_log_by_time ON audit_log (created_at);
CREATE INDEX audit_log_by_noun ON audit_log (split_part(action, ' ', 1), id);
CREATE INDEX audit_log_by_agents ON audit_log (id) WHERE run_id IS NOT NULL;
CREATE INDEX audit_log_refused ON audit_log (id) WHERE outcome = 'refused';

CREATE FUNCTION refuse_change() RETURNS trigger LANGUAGE plpgsql AS $$
    BEGIN RAISE EXCEPTION '% is append-only', TG_TABLE_NAME; END
$$;

CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON audit_log
    EXECUTE FUNCTION refuse_change();
