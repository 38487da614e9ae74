-- The members of batches that have been retired. Dagster's runs of them may still show their text.
CREATE TABLE past_batches (key TEXT NOT NULL, digest TEXT NOT NULL);
