-- What each review tool was given to show. A row is written before the tool is called, and leaves with the item.
CREATE TABLE pushed (
    tool TEXT NOT NULL,
    item TEXT NOT NULL,
    digest TEXT NOT NULL,    -- empty for a question, whose search results may quote any document
    details TEXT NOT NULL    -- JSON: the whole case
);

-- The answers that have been taken from a tool, so that none counts twice.
CREATE TABLE pulled (
    tool TEXT NOT NULL,
    item TEXT NOT NULL,
    answer TEXT NOT NULL,    -- the tool's id for it, and when it was last edited
    decision TEXT            -- NULL if a later decision overruled it
);
