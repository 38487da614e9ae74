-- The parts of each parsed document that a vision model could be asked about.
CREATE TABLE doubts (
    key TEXT NOT NULL,       -- the parse key
    kind TEXT NOT NULL,      -- page, figure or table
    place INTEGER NOT NULL,  -- a page's number, or an element's index
    page INTEGER,
    page_score DOUBLE,
    ocr_score DOUBLE         -- of that page, if OCR read it
);

-- Each reply that was paid for, under the fingerprint of its image, prompt and model.
CREATE TABLE replies (
    key TEXT NOT NULL,
    content TEXT,
    problem TEXT,
    input_tokens INTEGER NOT NULL,
    output_tokens INTEGER NOT NULL,
    paid TIMESTAMP NOT NULL
);

-- What became of a doubt. With neither elements nor a problem, the image was decoration.
CREATE TABLE readings (
    id TEXT NOT NULL,
    key TEXT NOT NULL,       -- the parse key
    kind TEXT NOT NULL,
    place INTEGER NOT NULL,
    reader TEXT NOT NULL,    -- the fingerprint of the model, the prompts and the checks
    model TEXT NOT NULL,
    run TEXT NOT NULL,
    reply TEXT,              -- its key; NULL if no call was needed
    elements TEXT,           -- JSON
    problem TEXT
);

-- What each chunking has for a person to look at.
CREATE TABLE findings (
    key TEXT NOT NULL,       -- the chunk key
    id TEXT NOT NULL,
    kind TEXT NOT NULL,      -- page, table, figure or chunk
    cause TEXT NOT NULL,     -- held, vision, generated, doubtful or sample
    mark TEXT NOT NULL,      -- the fingerprint of its content
    place INTEGER,           -- a page's number, an element's index or a chunk's ordinal
    page INTEGER,
    score DOUBLE,
    reason TEXT NOT NULL,
    value DOUBLE NOT NULL
);

-- The questions that their last evaluation missed.
CREATE TABLE misses (
    id TEXT NOT NULL,
    question TEXT NOT NULL,  -- JSON
    path TEXT,
    lost_at TEXT NOT NULL,
    reason TEXT NOT NULL,
    hits TEXT[] NOT NULL     -- the ids of the first results
);

CREATE TABLE decisions (
    id TEXT NOT NULL,
    item TEXT NOT NULL,
    kind TEXT NOT NULL,
    mark TEXT NOT NULL,
    action TEXT NOT NULL,    -- accept, reject or correct
    reviewer TEXT NOT NULL,
    decided TIMESTAMP NOT NULL,
    details TEXT NOT NULL,   -- JSON: the whole decision
    undone BOOLEAN NOT NULL
);

-- The contents that a decision applies to: the one that was reviewed, and later versions of its document.
CREATE TABLE decided (digest TEXT NOT NULL, decision TEXT NOT NULL);

CREATE VIEW standing_decisions AS
SELECT coalesce(digest, '') AS digest, decisions.* EXCLUDE undone FROM decisions LEFT JOIN decided ON decision = id
WHERE NOT undone QUALIFY row_number() OVER (PARTITION BY digest, kind, mark ORDER BY decisions.decided DESC, id) = 1;

-- Each content's findings once, and the misses, with the decision on each if there is one.
CREATE VIEW review_items AS
WITH found AS (
    SELECT DISTINCT ON (f.id) f.* EXCLUDE (key, value), source, path, digest, parse_key, chunk_key,
        value + EXISTS (FROM misses m WHERE lost_at = 'gate' AND cause = 'held' AND ends_with(d.path, m.path))::INT AS value
    FROM findings f JOIN documents d ON f.key = chunk_key ORDER BY f.id, source, path
    ), missed AS (
    SELECT id, 'question' AS kind, 'missed' AS cause, id AS mark, lost_at || ': ' || reason AS reason,
        coalesce(path, '') AS path, '' AS source, '' AS digest, 0.8 AS value
    FROM misses
)
SELECT items.*, s.action
FROM (FROM found UNION ALL BY NAME FROM missed) items LEFT JOIN standing_decisions s USING (digest, kind, mark);
