-- For how long each kind of record is kept. With no row, or no days, it is for good.
CREATE TABLE retention (
    kind text PRIMARY KEY,
    days integer CHECK (days > 0)
);

CREATE FUNCTION kept_since(wanted text) RETURNS timestamptz STABLE
    RETURN coalesce((SELECT now() - days * interval '24 hours' FROM retention WHERE kind = wanted),
                    '-infinity');

-- These two stay append-only, but for the rows that a rule lets go.
CREATE OR REPLACE TRIGGER append_only BEFORE UPDATE OR TRUNCATE ON audit_log
    EXECUTE FUNCTION refuse_change();
CREATE TRIGGER kept BEFORE DELETE ON audit_log
    FOR EACH ROW WHEN (OLD.created_at >= kept_since('audit')) EXECUTE FUNCTION refuse_change();

CREATE OR REPLACE TRIGGER append_only BEFORE UPDATE OR TRUNCATE ON ledger
    EXECUTE FUNCTION refuse_change();
CREATE TRIGGER kept BEFORE DELETE ON ledger
    FOR EACH ROW WHEN (OLD.created_at >= kept_since('usage')) EXECUTE FUNCTION refuse_change();
