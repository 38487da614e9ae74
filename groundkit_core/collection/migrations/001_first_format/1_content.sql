-- Keys are kept unique by the single writer, not by constraints: DuckDB holds a constraint's index in memory.
-- Times are in UTC.

CREATE TABLE bindings (
    model TEXT NOT NULL,
    dimensions INTEGER NOT NULL,
    checksum TEXT,
    settings TEXT NOT NULL,  -- JSON: how to embed a query for this model
    role TEXT NOT NULL       -- current, next while a migration builds it, or past
);

-- The map from paths to content, as of each source's last listing.
CREATE TABLE documents (
    source TEXT NOT NULL,
    path TEXT NOT NULL,
    file TEXT NOT NULL,      -- the real file, or a part's outermost container; percent-encoded, within the source
    member TEXT,             -- a part's path within that file
    size BIGINT NOT NULL,
    signature TEXT,          -- NULL: hash it again next time. For a part, the digest of that file
    digest TEXT,
    format TEXT,
    obstacle TEXT,           -- why it has no content: unsupported, unreadable or refused
    reason TEXT,
    parse_key TEXT,
    chunk_key TEXT,
    attributes TEXT,         -- JSON: the user's metadata and access labels
    amendments TEXT          -- the ids of the readings and decisions in its chunk key, with spaces between
);

-- What containers hold. One without parts has a single row whose member is NULL.
CREATE TABLE parts (key TEXT NOT NULL, member TEXT, size BIGINT, digest TEXT, format TEXT, problem TEXT, lacks TEXT);

CREATE TABLE parses (
    key TEXT NOT NULL,
    digest TEXT NOT NULL,
    run TEXT NOT NULL,
    seconds DOUBLE NOT NULL,
    file TEXT NOT NULL,
    title TEXT,
    date TEXT,
    score DOUBLE,
    grade TEXT NOT NULL,
    pages INTEGER NOT NULL,
    escalated_pages INTEGER NOT NULL,
    notes TEXT[] NOT NULL
);

-- The confidence of each page as it was parsed. A format without pages has one row, with no number.
CREATE TABLE pages (
    key TEXT NOT NULL,
    number INTEGER,
    tier TEXT NOT NULL,
    score DOUBLE,
    parse_score DOUBLE,
    layout_score DOUBLE,
    table_score DOUBLE,
    ocr_score DOUBLE,
    flags TEXT[] NOT NULL
);

CREATE TABLE chunkings (
    key TEXT NOT NULL,
    digest TEXT NOT NULL,
    model TEXT NOT NULL,
    run TEXT NOT NULL,
    seconds DOUBLE NOT NULL,
    file TEXT,               -- NULL when there are no chunks
    title TEXT,              -- as in the chunks' headers
    verdict TEXT NOT NULL,   -- passed, partial or held
    reason TEXT,
    held_pages INTEGER[] NOT NULL,  -- those that a reviewer rejected too
    characters BIGINT NOT NULL,     -- of text outside running headers and footers
    admitted BIGINT NOT NULL,       -- those of them that passed the gate
    chunks INTEGER NOT NULL,
    tokens BIGINT NOT NULL,
    sizes INTEGER[] NOT NULL,       -- each chunk's tokens
    forced_splits INTEGER NOT NULL,
    sketch UINTEGER[] NOT NULL,     -- for finding near-duplicates
    embedded BOOLEAN NOT NULL DEFAULT false
);

CREATE TABLE vectors (key TEXT NOT NULL, file TEXT NOT NULL);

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

-- Files that the manifest has stopped naming. The runs that were under way then may still read them.
CREATE TABLE retired (file TEXT NOT NULL, readers TEXT[] NOT NULL);

-- What `forget` keeps out: a path, and each content that it has had.
CREATE TABLE forgotten (source TEXT NOT NULL, path TEXT NOT NULL, digest TEXT, since TIMESTAMP NOT NULL);
