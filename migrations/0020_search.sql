-- Whom a memory, a document or the like is for: its owner, a project's people, or everyone.
CREATE TYPE record_scope AS ENUM ('private', 'project', 'team');

-- Guests are no part of the team.
CREATE FUNCTION may_read_shared(scope record_scope, project uuid, person uuid)
    RETURNS boolean STABLE LANGUAGE plpgsql AS $$
BEGIN
    RETURN EXISTS (SELECT FROM users WHERE id = person AND role <> 'guest')
        AND (scope = 'team' OR project_access(project, person) >= 'view');
END $$;

-- The planner inlines this, so passing over others' private records costs no look-up.
CREATE FUNCTION may_read(scope record_scope, owner uuid, project uuid, person uuid)
    RETURNS boolean STABLE
    RETURN scope = 'private' AND owner = person
        OR scope <> 'private' AND may_read_shared(scope, project, person);

CREATE FUNCTION may_add_to(project uuid, person uuid) RETURNS boolean STABLE
    RETURN project_access(project, person) = 'participate';

-- A shelf is all that has one kind and one audience: a person, a project or, with none, the team.
CREATE FUNCTION shelf_of(kind text, audience uuid) RETURNS text IMMUTABLE
    RETURN kind || '/' || coalesce(audience::text, 'team');

-- A piece of something that can be searched for.
CREATE TABLE passages (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    subject_id uuid NOT NULL,
    position integer NOT NULL, -- how many of the subject's characters come before it
    shelf text COLLATE "C" NOT NULL,
    owner_id uuid, -- who pays for its embedding; the manual has nobody
    message_id uuid REFERENCES messages ON DELETE CASCADE, -- a chat's subject, which has the text
    weight real NOT NULL,
    fades_from timestamptz,
    words tsvector NOT NULL, -- folded but not stemmed, and the shelf's name
    title text NOT NULL,
    text text NOT NULL,
    UNIQUE (subject_id, position)
) WITH (toast_tuple_target = 8160); -- ranking reads `words` once for each term, so keep it unpacked
CREATE INDEX passages_words ON passages USING gin (words) WITH (gin_pending_list_limit = 256);
CREATE INDEX passages_by_message ON passages (message_id) WHERE message_id IS NOT NULL;

-- How many of a shelf's passages hold a word; under the shelf's name, how many it has. A word has
-- more than one row after writers have met, so add them up.
CREATE TABLE vocabulary (
    shelf text COLLATE "C" NOT NULL,
    stem text COLLATE "C" NOT NULL,
    word text NOT NULL,
    uses integer NOT NULL
) WITH (fillfactor = 80);
CREATE INDEX vocabulary_stems ON vocabulary (shelf, stem);

-- NULL for words such as "the".
CREATE FUNCTION stem_of(word text) RETURNS text IMMUTABLE
    RETURN (ts_lexize('english_stem', word))[1];

-- A restore replaces Covey's whole schema, so pg_trgm lives outside it.
DO $$
DECLARE
    home regnamespace;
BEGIN
    IF NOT EXISTS (SELECT FROM pg_extension WHERE extname = 'pg_trgm') THEN
        CREATE SCHEMA IF NOT EXISTS covey_extensions;
        CREATE EXTENSION pg_trgm SCHEMA covey_extensions;
    END IF;
    SELECT extnamespace INTO home FROM pg_extension WHERE extname = 'pg_trgm';
    EXECUTE format('CREATE INDEX vocabulary_trigrams ON vocabulary USING gin
                    ((ARRAY[shelf]), word %s.gin_trgm_ops) WITH (gin_pending_list_limit = 64)', home);
    EXECUTE format('CREATE FUNCTION resembles(a text, b text) RETURNS boolean STABLE
                    RETURN a OPERATOR(%s.%%) b', home);
END $$;

-- Adds the changed passages to the vocabulary, or takes them off, and merges each word's rows. Who
-- adds skips the rows that are locked. Who removes waits, so that no forgotten word is left behind.
-- Locking is a statement of its own, since it may reach rows that are newer than its snapshot.
-- A shelf whose vocabulary has been deleted, as an erasure does first, has nothing to take off.
CREATE FUNCTION count_words() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    shelves text[] := array(
        SELECT shelf FROM (SELECT DISTINCT shelf FROM changed) c WHERE TG_OP = 'INSERT' OR (
            SELECT true FROM vocabulary
            WHERE (shelf, stem) = (c.shelf, coalesce(stem_of(c.shelf), c.shelf)) LIMIT 1));
    changes vocabulary[] := array(
        SELECT (shelf, coalesce(stem_of(word), word), word,
                CASE TG_OP WHEN 'INSERT' THEN count(*) ELSE -count(*) END)::vocabulary
        FROM changed, unnest(tsvector_to_array(words)) word WHERE shelf = ANY (shelves)
        GROUP BY shelf, word ORDER BY shelf, word);
    held tid[];
BEGIN
    IF cardinality(changes) = 0 THEN
        RETURN NULL;
    ELSIF TG_OP = 'INSERT' THEN
        held := array(SELECT place FROM unnest(changes) c, LATERAL (
            SELECT ctid AS place FROM vocabulary
            WHERE (shelf, stem, word) = (c.shelf, c.stem, c.word) FOR UPDATE SKIP LOCKED) v);
    ELSE
        held := array(SELECT place FROM unnest(changes) c, LATERAL (
            SELECT ctid AS place FROM vocabulary
            WHERE (shelf, stem, word) = (c.shelf, c.stem, c.word) FOR UPDATE) v);
    END IF;

    WITH merged AS (
        SELECT shelf, stem, word, sum(uses) AS uses,
               array_agg(place) FILTER (WHERE place IS NOT NULL) AS places
        FROM (SELECT *, NULL AS place FROM unnest(changes)
              UNION ALL SELECT *, ctid FROM vocabulary WHERE ctid = ANY (held)) parts
        GROUP BY shelf, stem, word
    ), kept AS (
        UPDATE vocabulary v SET uses = m.uses FROM merged m
        WHERE v.ctid = m.places[1] AND m.uses <> 0
    ), dropped AS (
        DELETE FROM vocabulary WHERE ctid = ANY (array(
            SELECT unnest(CASE uses WHEN 0 THEN places ELSE places[2:] END) FROM merged))
    )
    INSERT INTO vocabulary SELECT shelf, stem, word, uses FROM merged WHERE places IS NULL;
    RETURN NULL;
END $$;
CREATE TRIGGER words_added AFTER INSERT ON passages REFERENCING NEW TABLE AS changed
    EXECUTE FUNCTION count_words();
CREATE TRIGGER words_removed AFTER DELETE ON passages REFERENCING OLD TABLE AS changed
    EXECUTE FUNCTION count_words();

-- For the tables of subjects, so that a row leaves the index however it is deleted.
CREATE FUNCTION unindex() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM passages WHERE subject_id = ANY (array(SELECT id FROM gone));
    RETURN NULL;
END $$;

-- What is searched along with a message's text: its files' names.
CREATE FUNCTION file_names_of(message uuid) RETURNS text STABLE
    RETURN (SELECT coalesce(string_agg(' ' || a.name, ''), '') FROM message_attachments l
            JOIN attachments a ON a.id = l.attachment_id WHERE l.message_id = message);

-- The chat's messages are in the index up to this version.
CREATE TABLE indexed_chats (
    chat_id uuid PRIMARY KEY REFERENCES chats ON DELETE CASCADE,
    version bigint NOT NULL
);

-- The manual's pages as they are in the index.
CREATE TABLE indexed_manual (
    id uuid PRIMARY KEY,
    name text NOT NULL,
    digest text NOT NULL
);
CREATE TRIGGER unindex AFTER DELETE ON indexed_manual REFERENCING OLD TABLE AS gone
    EXECUTE FUNCTION unindex();

-- The team's embedding model. Each one chosen has a new id.
CREATE TABLE embedding_model (
    id uuid PRIMARY KEY,
    provider_id uuid NOT NULL CONSTRAINT embedding_model_provider REFERENCES providers,
    model text NOT NULL,
    dimensions integer NOT NULL,
    usd_per_mtok numeric CHECK (usd_per_mtok >= 0),
    chosen_by uuid NOT NULL, -- who pays for the manual
    unqueued_to bigint NOT NULL, -- passages up to this id are yet to be put in the backlog
    error text
);
CREATE UNIQUE INDEX embedding_model_one ON embedding_model ((true));

CREATE TABLE embeddings (
    passage_id bigint PRIMARY KEY REFERENCES passages ON DELETE CASCADE,
    model_id uuid NOT NULL, -- an earlier model's count for nothing, and the embedder deletes them
    shelf text COLLATE "C" NOT NULL,
    number bigint GENERATED ALWAYS AS IDENTITY, -- in the order of commits: writers lock the model
    signature bytea NOT NULL,                   -- a bit for each dimension: its sign
    vector bytea NOT NULL                       -- a signed byte for each
) WITH (toast_tuple_target = 8160);
CREATE INDEX embeddings_in_order ON embeddings (shelf, number);

-- Passages that are yet to be embedded.
CREATE TABLE embedding_backlog (
    passage_id bigint PRIMARY KEY REFERENCES passages ON DELETE CASCADE,
    owner_id uuid NOT NULL, -- who pays
    due_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX embedding_backlog_due ON embedding_backlog (due_at);
CREATE INDEX embedding_backlog_by_owner ON embedding_backlog (owner_id, due_at);
