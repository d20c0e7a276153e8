-- store.db, format version 1. Times are microseconds since the Unix epoch.

-- Log lines of all nodes, in order of time within a block; block.c has the encoding. Blocks may overlap and may
-- repeat each other's lines: a reader merges them.
CREATE TABLE blocks (
    id INTEGER PRIMARY KEY,
    first INTEGER NOT NULL,
    last INTEGER NOT NULL,
    lines INTEGER NOT NULL,
    -- 0: small and waiting to be joined to others; 1: whole; 2: thinned to the lines around failures
    stage INTEGER NOT NULL,
    data BLOB NOT NULL
);
CREATE INDEX blocks_by_time ON blocks (last, first, lines, stage);
CREATE INDEX blocks_by_stage ON blocks (stage, last);

-- Each import and each followed file. Only the followed have a position.
CREATE TABLE sources (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    log TEXT,
    head INTEGER,
    tail INTEGER,
    offset INTEGER,
    last_time INTEGER,
    saved INTEGER,
    cursor TEXT
);

-- Every spelling of a host, as logged.
CREATE TABLE hosts (name TEXT PRIMARY KEY) WITHOUT ROWID;

-- Slurm's NodeName for a host, where Slurm has been asked.
CREATE TABLE aliases (host TEXT PRIMARY KEY COLLATE NOCASE, node TEXT NOT NULL) WITHOUT ROWID;

-- Failures, boots and repairs; records.h lists the kinds. Those that come from rules are rebuilt by training.
CREATE TABLE marks (
    time INTEGER NOT NULL,
    host TEXT NOT NULL,
    kind INTEGER NOT NULL,
    what TEXT NOT NULL,
    proved INTEGER NOT NULL,
    PRIMARY KEY (time, host, kind, what)
) WITHOUT ROWID;

-- Slurm's node events. The end is 0 while one lasts.
CREATE TABLE outages (
    start INTEGER NOT NULL,
    node TEXT NOT NULL,
    end INTEGER NOT NULL,
    state TEXT NOT NULL,
    reason TEXT NOT NULL,
    PRIMARY KEY (start, node)
) WITHOUT ROWID;
CREATE INDEX open_outages ON outages (start) WHERE end = 0;

-- Each run of a job. The end is 0 while it runs; records.h lists the states.
CREATE TABLE jobs (
    start INTEGER NOT NULL,
    id TEXT NOT NULL,
    number INTEGER NOT NULL,
    name TEXT NOT NULL,
    user TEXT NOT NULL,
    account TEXT NOT NULL,
    partition TEXT NOT NULL,
    qos TEXT NOT NULL,
    nodes TEXT NOT NULL,
    submit INTEGER NOT NULL,
    end INTEGER NOT NULL,
    time_limit INTEGER NOT NULL,
    node_count INTEGER NOT NULL,
    cpus INTEGER NOT NULL,
    memory_mb INTEGER NOT NULL,
    state INTEGER NOT NULL,
    PRIMARY KEY (start, id)
) WITHOUT ROWID;
CREATE INDEX jobs_by_id ON jobs (id);
CREATE INDEX jobs_lost ON jobs (end) WHERE state = 3;

-- What sriskd made of each run that it saw end; outcome/note.h lists the causes.
CREATE TABLE verdicts (
    id TEXT NOT NULL,
    start INTEGER NOT NULL,
    millionths INTEGER, -- the chance of a problem, as forecast at the start
    cause INTEGER NOT NULL,
    node TEXT NOT NULL,
    fault TEXT NOT NULL,
    first_node TEXT NOT NULL,
    due INTEGER NOT NULL, -- when to try writing it to Slurm; 0 if that is done or not wanted
    PRIMARY KEY (id, start)
) WITHOUT ROWID;
CREATE INDEX verdicts_due ON verdicts (due) WHERE due > 0;

-- What the plugin reports.
CREATE TABLE node_reports (
    node TEXT PRIMARY KEY COLLATE NOCASE,
    time INTEGER NOT NULL,
    boot_id TEXT NOT NULL,
    kernel TEXT NOT NULL
) WITHOUT ROWID;
CREATE TABLE job_reports (
    number INTEGER NOT NULL,
    restarts INTEGER NOT NULL,
    node TEXT NOT NULL COLLATE NOCASE,
    uid INTEGER NOT NULL,
    start INTEGER NOT NULL,
    end INTEGER NOT NULL,
    exit_status INTEGER,
    PRIMARY KEY (number, restarts, node)
) WITHOUT ROWID;
CREATE INDEX job_reports_by_node ON job_reports (node, start);
