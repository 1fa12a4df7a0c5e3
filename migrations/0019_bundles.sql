-- Sets of files, such as skills: see common/bundle/store.h.
CREATE TABLE bundles (
    digest text PRIMARY KEY,
    content bytea NOT NULL,
    loose_since timestamptz DEFAULT now() -- until it is known to have had a user
);
ALTER TABLE bundles ALTER content SET STORAGE EXTERNAL; -- compressing costs more than it saves

-- The foreign keys know who uses a bundle, so no list of them is kept.
CREATE FUNCTION drop_unused_bundle(wanted text) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM bundles WHERE digest = wanted;
EXCEPTION WHEN foreign_key_violation THEN
    UPDATE bundles SET loose_since = NULL WHERE digest = wanted;
END $$;

CREATE FUNCTION release_bundle() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF OLD.digest IS DISTINCT FROM NEW.digest THEN
        PERFORM drop_unused_bundle(OLD.digest);
    END IF;
    RETURN NULL;
END $$;
