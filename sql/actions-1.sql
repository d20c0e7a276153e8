-- actions.db, format version 1. Times are microseconds since the Unix epoch. Every commit is synced.

-- The audit trail.
CREATE TABLE actions (
    id INTEGER PRIMARY KEY,
    time INTEGER NOT NULL,
    action TEXT NOT NULL,
    status TEXT NOT NULL,
    node TEXT NOT NULL,
    job TEXT NOT NULL,
    source TEXT NOT NULL,
    millionths INTEGER NOT NULL, -- the risk
    reason TEXT NOT NULL
);
CREATE INDEX actions_by_time ON actions (time);
CREATE INDEX actions_by_node ON actions (node, time);
CREATE INDEX actions_by_job ON actions (job, time);

-- What the policy remembers of a node, a job or the cluster, as a JSON object; policy/memory.h has the members.
CREATE TABLE memory (
    kind TEXT NOT NULL,
    name TEXT NOT NULL,
    value TEXT NOT NULL,
    PRIMARY KEY (kind, name)
) WITHOUT ROWID;
