-- One row.
CREATE TABLE backup_schedule (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    every_hours integer NOT NULL DEFAULT 24 CHECK (every_hours >= 0), -- 0 for none
    keep integer NOT NULL DEFAULT 7 CHECK (keep > 0),
    last_at timestamptz NOT NULL DEFAULT now(), -- when the present interval began
    retry_at timestamptz,                       -- no scheduled one is tried before this
    asked boolean NOT NULL DEFAULT false,       -- an admin wants one now
    shelf jsonb NOT NULL DEFAULT '[]',          -- the folder's archives, for other hosts to read
    doomed text[] NOT NULL DEFAULT '{}',        -- those that another host wants deleted
    problem text,                               -- why the last one failed
    told_at timestamptz                         -- when admins last heard of that
);
INSERT INTO backup_schedule DEFAULT VALUES;
