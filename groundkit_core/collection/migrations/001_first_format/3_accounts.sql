CREATE TABLE runs (
    id TEXT NOT NULL,
    operation TEXT NOT NULL,
    started TIMESTAMP NOT NULL,
    seconds DOUBLE NOT NULL,
    outcome TEXT NOT NULL    -- finished, or the type of what stopped it
);

-- What each run counted.
CREATE TABLE metrics (run TEXT NOT NULL, source TEXT, format TEXT, name TEXT NOT NULL, value DOUBLE NOT NULL);

-- What each listing found to be different.
CREATE TABLE changes (
    run TEXT NOT NULL,
    seen TIMESTAMP NOT NULL,
    source TEXT NOT NULL,
    path TEXT NOT NULL,
    change TEXT NOT NULL,    -- added, changed, removed, forgotten, parser, amended or chunker
    digest TEXT,
    format TEXT,
    parse_key TEXT,
    chunk_key TEXT
);

CREATE TABLE listings (source TEXT NOT NULL, listed TIMESTAMP NOT NULL);

-- Texts and images that a run, or a job of the Batch API, is about to pay for.
CREATE TABLE claims (
    key TEXT NOT NULL,
    run TEXT NOT NULL,
    kind TEXT NOT NULL,      -- embed or vision
    source TEXT NOT NULL,
    format TEXT NOT NULL,
    tokens INTEGER NOT NULL,
    dollars DOUBLE NOT NULL
);

-- Written with the result that was paid for, so it is right even for a run that was killed.
CREATE TABLE spending (
    run TEXT NOT NULL,
    paid TIMESTAMP NOT NULL,
    kind TEXT NOT NULL,
    source TEXT NOT NULL,
    format TEXT NOT NULL,
    inputs INTEGER NOT NULL,
    tokens BIGINT NOT NULL,
    dollars DOUBLE NOT NULL
);

-- The days on which a day's budget stopped a run.
CREATE TABLE budget_stops (day DATE NOT NULL, budget DOUBLE NOT NULL);

-- Jobs at OpenAI's Batch API. `remote` is NULL until the API has answered.
CREATE TABLE jobs (id TEXT NOT NULL, run TEXT NOT NULL, model TEXT NOT NULL, remote TEXT, submitted TIMESTAMP NOT NULL);

CREATE TABLE evaluations (finished TIMESTAMP NOT NULL, questions TEXT NOT NULL, result JSON NOT NULL);

-- Each content that a source has had, as the run that brought it measured it. It outlives the content.
CREATE TABLE observations (
    source TEXT NOT NULL,
    content TEXT NOT NULL,   -- see `content_of`
    stage TEXT NOT NULL,     -- parse or chunk
    run TEXT NOT NULL,
    seen TIMESTAMP NOT NULL,
    shares MAP(TEXT, DOUBLE) NOT NULL
);

CREATE TABLE raised_alarms (
    raised TIMESTAMP NOT NULL,
    run TEXT NOT NULL,
    source TEXT NOT NULL,
    metric TEXT NOT NULL,
    value DOUBLE NOT NULL,
    baseline DOUBLE NOT NULL,
    compared_with TEXT NOT NULL,  -- history, or others
    documents INTEGER NOT NULL,
    chance DOUBLE NOT NULL,
    examples TEXT[] NOT NULL,
    message TEXT NOT NULL,
    accepted TIMESTAMP,
    dismissed TIMESTAMP,
    delivered TIMESTAMP,
    contents TEXT[] NOT NULL,     -- those that were tested, which stay out of later baselines
    affected TEXT[] NOT NULL      -- those of them that have the fault
);
