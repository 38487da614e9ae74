-- Views for users to query. docs/metrics.md describes their columns.

CREATE VIEW run_metrics AS
WITH counted AS (
    FROM metrics
    UNION ALL
    SELECT run, source, format, 'docling.escalation_rate',
        sum(value) FILTER (name = 'pages_escalated') / sum(value) FILTER (name = 'pages')
    FROM metrics GROUP BY ALL HAVING sum(value) FILTER (name = 'pages') > 0
)
SELECT run, operation, started, source, format,
    CASE
        WHEN name LIKE '%\_seconds' ESCAPE '\' THEN split_part(name, '_', 1)
        WHEN name LIKE '%skipped' THEN 'discover'
        WHEN name IN ('parsed', 'failed', 'pages', 'pages_escalated', 'docling.escalation_rate') THEN 'parse'
        WHEN name LIKE 'vision%' THEN 'vision'
        WHEN name IN ('chunked', 'chunks_made', 'pages_held', 'embedding.truncation_count') THEN 'chunk'
        WHEN name IN ('chunks_embedded', 'tokens_embedded', 'tokens_reused', 'embed_dollars') THEN 'embed'
    END AS stage,
    name, value
FROM counted JOIN runs ON id = run;

-- A run that was killed has spending and no row in `runs`. A job of the Batch API counts as a run of its own.
CREATE VIEW run_costs AS
WITH paid AS (
    SELECT run, min(paid) AS paid, sum(dollars) AS dollars,
        sum(inputs) FILTER (kind = 'embed') AS chunks, sum(tokens) FILTER (kind = 'embed') AS tokens,
        sum(inputs) FILTER (kind = 'vision') AS calls
    FROM spending GROUP BY ALL
), counted AS (
    PIVOT metrics ON name IN ('parsed', 'documents_skipped', 'tokens_skipped', 'tokens_reused', 'vision_reused')
    USING sum(value)::BIGINT GROUP BY run
)
SELECT coalesce(id, paid.run) AS run, operation, coalesce(started, paid.paid) AS started, seconds, outcome,
    coalesce(parsed, 0) AS parsed, coalesce(chunks, 0)::BIGINT AS chunks_embedded,
    coalesce(tokens, 0)::BIGINT AS tokens_embedded, coalesce(calls, 0)::BIGINT AS vision_calls,
    coalesce(dollars, 0) AS dollars, coalesce(documents_skipped, 0) AS documents_skipped,
    coalesce(tokens_skipped, 0) AS tokens_skipped, coalesce(tokens_reused, 0) AS tokens_reused,
    coalesce(vision_reused, 0) AS vision_reused
FROM runs FULL JOIN paid ON id = paid.run LEFT JOIN counted ON id = counted.run;

CREATE VIEW stage_times AS
SELECT run, operation, started, stage, sum(value) AS seconds
FROM run_metrics WHERE name = stage || '_seconds' GROUP BY ALL;

-- A row for each source and format, and one for each source as a whole, whose format is NULL.
CREATE VIEW source_health AS
WITH seen AS (SELECT source, path, max(seen) AS seen FROM changes GROUP BY ALL)
SELECT source, coalesce(s.format, 'none') AS format,
    count(*) AS documents,
    count(*) FILTER (status IN ('indexed', 'partial', 'stale')) AS searchable,
    coalesce(sum(s.pages), 0)::BIGINT AS pages,
    avg(s.score) AS score,
    sum(escalated_pages) / nullif(sum(s.pages), 0) AS "docling.escalation_rate",
    sum(if(verdict = 'held', s.pages, len(s.held_pages))) / nullif(sum(s.pages), 0) AS held_rate,
    count(*) FILTER (status = 'quarantined') / nullif(count(*) FILTER (status != 'unsupported'), 0) AS quarantine_rate,
    sum(admitted) / nullif(sum(characters), 0) AS text_coverage,
    1 - count(DISTINCT s.digest) / nullif(count(s.digest), 0) AS duplicate_rate,
    coalesce(sum(s.chunks), 0)::BIGINT AS chunks,
    coalesce(sum(tokens), 0)::BIGINT AS tokens,
    coalesce(sum(forced_splits), 0)::BIGINT AS "embedding.truncation_count",
    coalesce(max(epoch_ms(current_timestamp) / 1000 - epoch(seen)) FILTER (status IN ('pending', 'stale')), 0)
        AS freshness_lag_seconds,
    any_value(listed) AS listed
FROM document_status s JOIN document_state USING (source, path)
LEFT JOIN seen USING (source, path) LEFT JOIN listings USING (source)
GROUP BY GROUPING SETS ((source, coalesce(s.format, 'none')), (source));

CREATE VIEW confidence_distribution AS
SELECT source, format, tier,
    CASE WHEN score < 0.5 THEN 'poor' WHEN score < 0.8 THEN 'fair' WHEN score < 0.9 THEN 'good'
        WHEN score IS NOT NULL THEN 'excellent' ELSE 'unspecified' END AS grade,
    CASE WHEN score IS NOT NULL THEN least(floor(score * 10), 9) / 10 END AS score_from,
    count(*) AS pages
FROM documents JOIN pages ON key = parse_key GROUP BY ALL;

CREATE VIEW chunk_sizes AS
SELECT source, format, size // 32 * 32 AS tokens_from, count(*) AS chunks
FROM (SELECT source, format, unnest(sizes) AS size FROM documents JOIN chunkings ON key = chunk_key) GROUP BY ALL;

CREATE VIEW review_backlog AS
SELECT source, kind, cause, count(*) AS items FROM review_items WHERE action IS NULL AND cause != 'sample' GROUP BY ALL;

-- A file that was refused unread has no digest, so its path stands in.
CREATE MACRO content_of(digest, path) AS left(coalesce(digest, md5(path)), 32);

-- For the sources and contents in the table `chosen`: the share of each document that has each fault, as far as the
-- stages have got. NULL where a fault cannot apply.
CREATE MACRO measurements(chosen) AS TABLE
WITH state AS (
    SELECT *, content_of(digest, path) AS content,
        quarantine_key IS NOT NULL OR coalesce(obstacle != 'unsupported', false) AS is_quarantined
    FROM document_state WHERE (source, content_of(digest, path)) IN (SELECT source, content FROM query_table(chosen))
)
SELECT source, path, content, amendments, 'parse' AS stage, MAP {
    'quarantine_rate': is_quarantined::DOUBLE,
    'docling.escalation_rate': escalated_pages / nullif(pages, 0),
    'low_confidence_rate': coalesce(low, 0) / nullif(pages, 0)
} AS shares
FROM state LEFT JOIN (SELECT key, count(*) AS low FROM pages WHERE score < 0.8 GROUP BY ALL) ON key = parse_key
WHERE is_quarantined OR parsed_file IS NOT NULL
UNION ALL
SELECT source, path, content, amendments, 'chunk', MAP {
    'held_rate': if(verdict = 'held', 1, len(held_pages) / nullif(pages, 0)),
    'text_coverage': 1 - admitted / nullif(characters, 0),
    'empty_rate': if(digest IN (SELECT split_part(key, ':', 1) FROM parts WHERE member IS NOT NULL), NULL,
        (verdict = 'passed' AND chunks = 0)::DOUBLE),
    'forced_split_rate': if(chunks > 0, least(forced_splits / chunks, 1), NULL)
}
FROM state WHERE verdict IS NOT NULL;

CREATE VIEW arrivals AS
SELECT run, min(seen) AS seen, source, metric, count(*) AS documents,
    avg(if(metric = 'text_coverage', 1 - share, share)) AS value
FROM (SELECT run, seen, source, unnest(map_keys(shares)) AS metric, unnest(map_values(shares)) AS share FROM observations)
WHERE share IS NOT NULL GROUP BY ALL;

CREATE VIEW alarms AS SELECT * EXCLUDE (contents, affected) FROM raised_alarms;
