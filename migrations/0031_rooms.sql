CREATE TYPE room_mode AS ENUM ('sequential', 'parallel');
CREATE TYPE room_unaddressed AS ENUM ('everyone', 'first', 'nobody');

-- People and agents in one conversation. Each answer is a node of its graph.
CREATE TABLE rooms (
    id uuid PRIMARY KEY REFERENCES graphs ON DELETE CASCADE,
    owner_id uuid NOT NULL REFERENCES users,
    name text NOT NULL,
    mode room_mode NOT NULL,
    unaddressed room_unaddressed NOT NULL, -- who answers a person who mentions nobody
    chain_limit integer NOT NULL,
    last_number bigint NOT NULL DEFAULT 0,
    created_at timestamptz NOT NULL DEFAULT now(),
    updated_at timestamptz NOT NULL DEFAULT now()
) WITH (fillfactor = 70);
CREATE INDEX rooms_owner ON rooms (owner_id, id);

-- Its owner is among them.
CREATE TABLE room_people (
    room_id uuid NOT NULL REFERENCES rooms ON DELETE CASCADE,
    user_id uuid NOT NULL REFERENCES users ON DELETE CASCADE,
    PRIMARY KEY (room_id, user_id)
);
CREATE INDEX room_people_by_user ON room_people (user_id, room_id);

CREATE TABLE room_agents (
    room_id uuid NOT NULL REFERENCES rooms ON DELETE CASCADE,
    agent_id uuid NOT NULL REFERENCES agents ON DELETE CASCADE,
    position integer NOT NULL,
    PRIMARY KEY (room_id, agent_id)
);
CREATE INDEX room_agents_by_agent ON room_agents (agent_id);

-- The chat in which an agent answers. It has another for each conversation on a platform, where it
-- is shown only what that conversation has seen, and so cannot repeat the rest there.
CREATE TABLE room_seats (
    chat_id uuid PRIMARY KEY REFERENCES chats ON DELETE CASCADE,
    room_id uuid NOT NULL REFERENCES rooms ON DELETE CASCADE,
    conversation_id uuid, -- which may be gone
    offered_through bigint NOT NULL DEFAULT 0, -- the last message in its latest brief
    seen_through bigint NOT NULL DEFAULT 0     -- and in one that it answered
) WITH (fillfactor = 70);
CREATE INDEX room_seats_by_room ON room_seats (room_id, conversation_id);

CREATE TYPE room_message_kind AS ENUM ('person', 'agent', 'notice');

CREATE TABLE room_messages (
    id uuid PRIMARY KEY,
    room_id uuid NOT NULL REFERENCES rooms ON DELETE CASCADE,
    number bigint NOT NULL,
    kind room_message_kind NOT NULL,
    owner_id uuid NOT NULL REFERENCES users, -- who said it, or caused it
    agent_id uuid,
    name text NOT NULL, -- its speaker's, at the time
    text text NOT NULL,
    reply_to bigint,
    chat_id uuid,
    conversation_id uuid,
    dedupe_key text,
    created_at timestamptz NOT NULL DEFAULT now(),

    -- What a person's message has led to.
    n_answers integer NOT NULL DEFAULT 0,
    was_cut boolean NOT NULL DEFAULT false,

    UNIQUE (room_id, number)
);
CREATE INDEX room_messages_owner ON room_messages (owner_id, id);
CREATE INDEX room_messages_by_conversation ON room_messages (room_id, conversation_id, number)
    WHERE conversation_id IS NOT NULL;
CREATE UNIQUE INDEX room_messages_dedupe ON room_messages (room_id, owner_id, dedupe_key)
    WHERE dedupe_key IS NOT NULL;

CREATE TABLE room_reactions (
    id uuid PRIMARY KEY,
    message_id uuid NOT NULL REFERENCES room_messages ON DELETE CASCADE,
    owner_id uuid NOT NULL REFERENCES users,
    speaker_id uuid NOT NULL, -- that person, or the agent that acted for them
    name text NOT NULL,
    emoji text NOT NULL,
    UNIQUE (message_id, speaker_id, emoji)
);
CREATE INDEX room_reactions_owner ON room_reactions (owner_id, id);

ALTER TABLE connectors ADD room_id uuid REFERENCES rooms ON DELETE SET NULL;
CREATE INDEX connectors_by_room ON connectors (room_id) WHERE room_id IS NOT NULL;

-- A connector lends a room's agents to its senders, which only the room's owner may do.
CREATE FUNCTION connector_room(k connectors) RETURNS uuid STABLE
    RETURN (SELECT id FROM rooms WHERE id = k.room_id AND owner_id = k.owner_id);

CREATE FUNCTION is_in_room(room uuid, person uuid) RETURNS boolean STABLE
    RETURN EXISTS (SELECT FROM room_people WHERE (room_id, user_id) = (room, person));

-- Why an agent may not be sent what is said in a room; NULL if it may.
CREATE FUNCTION why_not_in_room(a agents, room uuid) RETURNS text STABLE LANGUAGE plpgsql AS $$
BEGIN
    RETURN (SELECT a.name || ' uses a provider of its owner''s own. In a room that has other people'
                   || ' or a connector, it must use the team''s providers.'
            FROM agent_models m JOIN providers p ON p.id = m.provider_id
            WHERE m.agent_id = a.id AND NOT is_trusted(p)
            AND (EXISTS (SELECT FROM room_people WHERE room_id = room AND user_id <> p.owner_id)
                 OR EXISTS (SELECT FROM connectors WHERE room_id = room)) LIMIT 1);
END $$;
