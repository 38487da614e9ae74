-- Keys are kept unique by the single writer, not by constraints: DuckDB holds a constraint's index in memory.

CREATE TABLE bindings (model TEXT NOT NULL, dimensions INTEGER NOT NULL, checksum TEXT);

-- The map from paths to content, as of each source's last listing.
CREATE TABLE documents (
    source TEXT NOT NULL,
    path TEXT NOT NULL,
    file TEXT NOT NULL,      -- the real file, or a part's outermost container; percent-encoded, within the source
    member TEXT,             -- a part's path within that file
    size BIGINT NOT NULL,
    signature TEXT,          -- NULL: hash it again next time
    digest TEXT,
    format TEXT,
    obstacle TEXT,           -- why it has no content: unsupported, unreadable or refused
    reason TEXT,
    parse_key TEXT,
    chunk_key TEXT,
    attributes TEXT          -- JSON: the user's metadata and access labels
);

-- What containers hold. One without parts has a single row whose member is NULL.
CREATE TABLE parts (key TEXT NOT NULL, member TEXT, size BIGINT, digest TEXT, format TEXT, problem TEXT, lacks TEXT);

CREATE TABLE parses (
    key TEXT NOT NULL,
    file TEXT NOT NULL,
    title TEXT,
    date TEXT,
    score DOUBLE,
    grade TEXT NOT NULL,
    pages INTEGER NOT NULL,
    escalated_pages INTEGER NOT NULL,
    notes TEXT[] NOT NULL
);

CREATE TABLE chunkings (
    key TEXT NOT NULL,
    file TEXT,               -- NULL when there are no chunks
    verdict TEXT NOT NULL,   -- passed, partial or held
    reason TEXT,
    held_pages INTEGER[] NOT NULL,
    chunks INTEGER NOT NULL,
    tokens BIGINT NOT NULL,
    forced_splits INTEGER NOT NULL,
    sketch UINTEGER[] NOT NULL,  -- for finding near-duplicates
    embedded BOOLEAN NOT NULL DEFAULT false
);

CREATE TABLE vectors (key TEXT NOT NULL, file TEXT NOT NULL);

-- Texts that a run is about to pay for.
CREATE TABLE claims (key TEXT NOT NULL, run TEXT NOT NULL);

CREATE TABLE quarantine (
    key TEXT NOT NULL,       -- a parse key, or a chunk key for the later stages
    stage TEXT NOT NULL,
    reason TEXT NOT NULL,
    lacks TEXT,              -- what would make it readable
    had TEXT,                -- the state of that thing when it failed
    since TIMESTAMP NOT NULL
);

-- The version of each document that searches see. Without a chunk key, it has been withdrawn.
CREATE TABLE published (
    source TEXT NOT NULL,
    path TEXT NOT NULL,
    chunk_key TEXT,
    parse_key TEXT,
    attributes TEXT,
    revision BIGINT NOT NULL
);

CREATE TABLE batches (key TEXT NOT NULL, digest TEXT NOT NULL, format TEXT NOT NULL);

CREATE TABLE runs (
    id TEXT NOT NULL,
    operation TEXT NOT NULL,
    started TIMESTAMP NOT NULL,
    seconds DOUBLE NOT NULL,
    outcome TEXT NOT NULL    -- finished, or the type of what stopped it
);

CREATE TABLE metrics (run TEXT NOT NULL, source TEXT, name TEXT NOT NULL, value DOUBLE NOT NULL);

CREATE TABLE evaluations (finished TIMESTAMP NOT NULL, questions TEXT NOT NULL, result JSON NOT NULL);

-- Each document with what the stages have made of its current content.
CREATE VIEW document_state AS
SELECT
    d.*,
    CASE WHEN d.member IS NOT NULL THEN regexp_extract(d.path, '(?s)^(.*)!/', 1) END AS parent,
    q.key AS quarantine_key, q.stage AS quarantine_stage, q.reason AS quarantine_reason, q.since AS quarantined_since,
    r.file AS parsed_file, r.title, r.date, r.score, r.grade, r.pages, r.escalated_pages, r.notes,
    c.file AS chunks_file, c.verdict, c.reason AS verdict_reason, c.held_pages, c.chunks, c.tokens, c.forced_splits,
    c.embedded, c.sketch,
    p.chunk_key AS served_key, p.parse_key AS served_parse_key, p.attributes AS served_attributes,
    d.digest IS NOT NULL AND q.key IS NULL AND NOT coalesce(c.embedded, false) AS has_work
FROM documents d
LEFT JOIN parses r ON r.key = d.parse_key
LEFT JOIN chunkings c ON c.key = d.chunk_key
LEFT JOIN quarantine q ON q.key = CASE WHEN r.key IS NULL THEN d.parse_key ELSE d.chunk_key END
LEFT JOIN published p USING (source, path);

CREATE VIEW document_status AS
SELECT
    s.source, s.path,
    CASE
        WHEN obstacle = 'unsupported' THEN 'unsupported'
        WHEN obstacle = 'unreadable' AND served_key IS NOT NULL THEN 'stale'
        WHEN obstacle IS NOT NULL OR quarantine_key IS NOT NULL THEN 'quarantined'
        WHEN s.verdict = 'held' OR (s.verdict = 'partial' AND s.chunks = 0) THEN 'held'
        WHEN s.chunks = 0 THEN 'empty'
        WHEN served_key = chunk_key THEN CASE s.verdict WHEN 'partial' THEN 'partial' ELSE 'indexed' END
        WHEN served_key IS NOT NULL THEN 'stale'
        ELSE 'pending'
    END AS status,
    coalesce(s.reason, quarantine_reason, CASE
        WHEN status IN ('stale', 'pending') THEN 'waiting to be ' || CASE
            WHEN parsed_file IS NULL THEN 'parsed'
            WHEN s.verdict IS NULL THEN 'chunked'
            WHEN NOT s.embedded THEN 'embedded'
            ELSE 'published'
        END
        WHEN status = 'empty' AND parents.path IS NOT NULL
            THEN 'it has no text of its own; its parts are listed as documents'
        WHEN status = 'empty' THEN 'it holds no text'
        ELSE verdict_reason
    END) AS reason,
    coalesce(served.chunks, 0) AS chunks,
    parent, format, size, digest, title, date, grade, score, pages,
    coalesce(s.held_pages, []) AS held_pages,
    coalesce(notes, []) AS notes,
    coalesce(attributes::JSON ->> '$.labels[*]', []) AS labels
FROM document_state s
LEFT JOIN chunkings served ON served.key = s.served_key
LEFT JOIN (
    SELECT DISTINCT source, regexp_extract(path, '(?s)^(.*)!/', 1) AS path FROM documents WHERE member IS NOT NULL
) parents USING (source, path);
