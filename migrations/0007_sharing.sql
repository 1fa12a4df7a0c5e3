-- What one person has been given of another's agent, project or chat. What the whole team has been
-- given is that record's team_access.
CREATE TABLE shares (
    agent_id uuid REFERENCES agents ON DELETE CASCADE,
    project_id uuid REFERENCES projects ON DELETE CASCADE,
    chat_id uuid REFERENCES chats ON DELETE CASCADE,
    subject_id uuid GENERATED ALWAYS AS (coalesce(agent_id, project_id, chat_id)) STORED,
    user_id uuid NOT NULL REFERENCES users ON DELETE CASCADE,
    access share_access NOT NULL CHECK (access <> 'none'),
    created_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (subject_id, user_id),
    CHECK (num_nonnulls(agent_id, project_id, chat_id) = 1)
);
CREATE INDEX shares_by_chat ON shares (chat_id);
CREATE INDEX shares_by_user ON shares (user_id);

-- A function that holds a query is not inlined, and in SQL it would be planned anew by each statement
-- that calls it. So those on busy paths are in PL/pgSQL, which keeps its plans.
CREATE FUNCTION access_given(subject uuid, person uuid) RETURNS share_access STABLE LANGUAGE plpgsql AS $$
BEGIN
    RETURN coalesce((SELECT access FROM shares WHERE (subject_id, user_id) = (subject, person)), 'none');
END $$;

-- The one rule for all three. The planner inlines these, so an owner costs no look-up.
CREATE FUNCTION may(subject uuid, owner uuid, team share_access, person uuid, wanted share_access)
    RETURNS boolean STABLE
    RETURN owner = person OR team >= wanted OR access_given(subject, person) >= wanted;

CREATE FUNCTION may(r agents, person uuid, wanted share_access) RETURNS boolean STABLE
    RETURN may(r.id, r.owner_id, r.team_access, person, wanted);
CREATE FUNCTION may(r projects, person uuid, wanted share_access) RETURNS boolean STABLE
    RETURN may(r.id, r.owner_id, r.team_access, person, wanted);
CREATE FUNCTION may(r chats, person uuid, wanted share_access) RETURNS boolean STABLE
    RETURN may(r.id, r.owner_id, r.team_access, person, wanted);

-- What a person who may view a record is told of their rights in it.
CREATE FUNCTION access_of(subject uuid, owner uuid, team share_access, person uuid)
    RETURNS text STABLE
    RETURN CASE WHEN owner = person THEN 'owner'
                WHEN may(subject, owner, team, person, 'participate') THEN 'participate'
                ELSE 'view' END;

-- The team's access once `visibility` is set, which must not turn looking into taking part.
CREATE FUNCTION access_for(wanted visibility, before share_access) RETURNS share_access IMMUTABLE
    RETURN CASE WHEN wanted = 'private' THEN 'none'
                WHEN wanted = 'team' AND before = 'none' THEN 'participate' ELSE before END;

-- Whoever takes part in a chat may talk there to an agent of the chat's owner.
CREATE FUNCTION may_ask(a agents, c chats, person uuid) RETURNS boolean STABLE
    RETURN a.owner_id = c.owner_id OR may(a, person, 'participate');

CREATE FUNCTION may_use(p providers, person uuid) RETURNS boolean IMMUTABLE
    RETURN p.owner_id = person OR p.visibility = 'team';

CREATE FUNCTION is_admin(person uuid) RETURNS boolean STABLE LANGUAGE plpgsql AS $$
BEGIN
    RETURN (SELECT role = 'admin' FROM users WHERE id = person);
END $$;

CREATE FUNCTION project_access(project uuid, person uuid) RETURNS share_access STABLE LANGUAGE plpgsql AS $$
BEGIN
    RETURN coalesce((SELECT CASE WHEN may(p, person, 'participate') THEN 'participate'
                                 WHEN may(p, person, 'view') THEN 'view' END
                     FROM projects p WHERE id = project), 'none');
END $$;

-- Whether it may be sent the words of people other than its owner. A member's may not, even if they
-- added it as an admin: it could be a server of their own.
CREATE FUNCTION is_trusted(p providers) RETURNS boolean STABLE
    RETURN p.visibility = 'team' OR (NOT p.public_only AND is_admin(p.owner_id));

-- A shared chat never works in anybody's own folder.
CREATE FUNCTION folder_of(c chats) RETURNS uuid IMMUTABLE
    RETURN coalesce(c.project_id, c.lender_id, CASE WHEN c.shared THEN c.id ELSE c.owner_id END);

-- A folder is a person's own, a project's or a shared chat's. Those who only view a chat see what
-- was said there, and not its files.
CREATE FUNCTION may_open(folder uuid, person uuid, wanted share_access) RETURNS boolean STABLE
    RETURN folder = person
        OR EXISTS (SELECT FROM projects p WHERE id = folder AND may(p, person, wanted))
        OR EXISTS (SELECT FROM chats c WHERE id = folder AND folder_of(c) = folder
                   AND may(c, person, 'participate'));

-- Anyone who has the link may read the chat as it stood at this version.
CREATE TABLE share_links (
    id uuid PRIMARY KEY,
    owner_id uuid NOT NULL REFERENCES users,
    chat_id uuid NOT NULL REFERENCES chats ON DELETE CASCADE,
    version bigint NOT NULL,
    title text NOT NULL,
    hash text NOT NULL UNIQUE,
    expires_at timestamptz,
    created_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX share_links_owner ON share_links (owner_id, id);
CREATE INDEX share_links_by_chat ON share_links (chat_id);

-- Folders whose records are gone, until the sandbox has removed them.
CREATE TABLE discarded_folders (
    id uuid PRIMARY KEY,
    created_at timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE notifications (
    id uuid PRIMARY KEY,
    owner_id uuid NOT NULL REFERENCES users ON DELETE CASCADE,
    text text NOT NULL,
    path text,
    read boolean NOT NULL DEFAULT false,
    created_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX notifications_owner ON notifications (owner_id, id);
CREATE INDEX notifications_unread ON notifications (owner_id, id) WHERE NOT read;
