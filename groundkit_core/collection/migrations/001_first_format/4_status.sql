-- Each document with what the stages have made of its current content.
CREATE VIEW document_state AS
SELECT
    d.*,
    CASE WHEN d.member IS NOT NULL THEN regexp_extract(d.path, '(?s)^(.*)!/', 1) END AS parent,
    q.key AS quarantine_key, q.stage AS quarantine_stage, q.reason AS quarantine_reason, q.since AS quarantined_since,
    r.file AS parsed_file, CASE WHEN c.key IS NULL THEN r.title ELSE c.title END AS title,
    r.date, r.score, r.grade, r.pages, r.escalated_pages, r.notes,
    c.file AS chunks_file, c.verdict, c.reason AS verdict_reason, c.held_pages, c.chunks, c.tokens, c.forced_splits,
    c.characters, c.admitted, list_max(c.sizes) AS longest, c.embedded, c.sketch,
    p.chunk_key AS served_key, p.parse_key AS served_parse_key, p.attributes AS served_attributes,
    d.digest IS NOT NULL AND q.key IS NULL AND (r.key IS NULL OR NOT coalesce(c.embedded, false)) AS has_work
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
    parent, format, size, s.digest, s.title, date, grade, score, pages,
    coalesce(s.held_pages, []) AS held_pages,
    coalesce(notes, []) AS notes,
    coalesce(attributes::JSON ->> '$.labels[*]', []) AS labels
FROM document_state s
LEFT JOIN chunkings served ON served.key = s.served_key
LEFT JOIN (
    SELECT DISTINCT source, regexp_extract(path, '(?s)^(.*)!/', 1) AS path FROM documents WHERE member IS NOT NULL
) parents USING (source, path);
