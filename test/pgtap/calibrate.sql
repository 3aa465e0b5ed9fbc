-- hnswf_calibrate() fits an index to the owner's queries, and keeps them.
\ir ../lib/recall.sql
SELECT no_plan();

CREATE TABLE docs WITH (autovacuum_enabled = off, vacuum_index_cleanup = on) AS
SELECT i AS id, topical(i, 3) AS embedding, abs(hashint4(i)) % 100 AS price
FROM generate_series(1, 12000) i;
CREATE INDEX docs_index ON docs USING hnswf (embedding, price) WITH (m = 6);
ANALYZE docs;
UPDATE queries SET query = topical(-n, 3);

CREATE FUNCTION others(n int, dimensions int DEFAULT 24) RETURNS real[] LANGUAGE sql
RETURN ARRAY(SELECT topical(-1000 - i, 3, dimensions) FROM generate_series(1, n) i);

-- The same calibration always leads to the same work.
CREATE FUNCTION work() RETURNS numeric LANGUAGE sql
RETURN (SELECT sum(distances) FROM scan_reports('docs', 'true', 'gate', 300));
SELECT work() AS by_default \gset

CREATE TABLE report AS SELECT * FROM hnswf_calibrate('docs_index', others(300));
SELECT work() AS fitted \gset
SELECT cmp_ok(:fitted, '<', :by_default, 'known queries take less work');
SELECT cmp_ok(mean_recall('docs', condition), '>=', 0.95::float8, 'and keep the target at ' || condition)
FROM unnest(ARRAY['true', 'price < 30', 'price < 3']) condition;
SELECT cmp_ok(min(mean_recall('docs', 'price = ' || n)), '>=', 0.95::float8, 'whichever few rows match')
FROM generate_series(1, 5) n;
SELECT is_empty('SELECT * FROM report WHERE NOT (recall BETWEEN 0.9 AND 1 AND searches > 0)',
                'each trial reports its recall');
SELECT cmp_ok(abs(distances * 300.0 / :fitted - 1), '<', 0.2, 'and the work that a scan does')
FROM report WHERE (strategy, selectivity, wanted) = ('gate', 1, 10);
SELECT lives_ok($$SELECT hnswf_verify('docs_index', true)$$, 'the index is sound');

SELECT throws_ok(format('SELECT hnswf_calibrate(''docs_index'', %s)', queries), NULL, message, label)
FROM (VALUES ('others(99)', 'calibration needs at least 100 queries, not 99', 'too few'),
             ('''{}''::real[]', 'calibration needs at least 100 queries, not 0', 'none'),
             ('others(200, 23)', 'index "docs_index" expects 24 dimensions, not 23', 'a wrong length'),
             ('topical(1)', 'queries must be an array of vectors', 'a single vector'),
             ('others(200) || array_fill(''NaN''::real, ''{24}'')', 'vector must not contain NaN', 'a NaN'),
             ('others(200) || array_fill(NULL::real, ''{24}'')', 'vector must not contain nulls', 'a null'),
             ('array_fill(now(), ''{200, 24}'')',
              'queries of type timestamp with time zone[] cannot be cast to real[]', 'no numbers'))
  cases (queries, message, label);
SELECT throws_ok($$SELECT hnswf_calibrate('docs', NULL)$$, '"docs" is not an hnswf index');
SELECT throws_ok($$SELECT hnswf_calibrate(NULL, NULL)$$, 'index must not be null');

BEGIN;
CREATE ROLE regress_hnswf_stranger;
SET LOCAL ROLE regress_hnswf_stranger;
SELECT throws_ok($$SELECT hnswf_calibrate('docs_index', NULL)$$, 'must be owner of index docs_index');
RESET ROLE;
DROP ROLE regress_hnswf_stranger;
COMMIT;
SELECT is(work(), :fitted::numeric, 'none of those changed anything');

SELECT results_eq(format('SELECT * FROM hnswf_calibrate(''docs_index'', %s)', queries),
                  'SELECT * FROM report', label)
FROM (VALUES ('others(300)::float8[]', 'float8 elements'),
             (quote_literal(others(300)), 'an untyped literal')) cases (queries, label);

SELECT pg_relation_size('docs_index') AS bytes \gset
SELECT count(*) FROM hnswf_calibrate('docs_index', NULL) \gset
SELECT is(work(), :by_default::numeric, 'NULL goes back to the default');
SELECT count(*) FROM hnswf_calibrate('docs_index', others(300)) \gset
SELECT is(pg_relation_size('docs_index'), :bytes::bigint, 'new queries take the pages of the old');

INSERT INTO docs SELECT i, topical(i, 3), abs(hashint4(i)) % 100 FROM generate_series(12001, 25000) i;
ANALYZE docs;
SELECT is(calibrated_rows, 25000::bigint, 'ANALYZE recalibrates') FROM hnswf_info('docs_index');
SELECT work() AS recalibrated \gset
SELECT count(*) FROM hnswf_calibrate('docs_index', others(300)) \gset
SELECT is(work(), :recalibrated::numeric, 'on the queries that were kept');

SELECT count(*) FROM hnswf_calibrate('docs_index', others(1000)) \gset
SELECT pg_relation_size('docs_index') AS bytes \gset
SELECT count(*) FROM hnswf_calibrate('docs_index', others(2500)) \gset
SELECT is(pg_relation_size('docs_index'), :bytes::bigint, 'of many queries, a thousand are kept');

-- Copies all tie, so any ten of them are right.
CREATE TABLE copies AS SELECT '{1,1,1}'::real[] AS embedding FROM generate_series(1, 2500);
CREATE INDEX copies_index ON copies USING hnswf (embedding real_ip_ops);
SELECT is(min(recall), 1::real, 'copies are never missed')
FROM generate_series(1, 20) n,
     hnswf_calibrate('copies_index', ARRAY(SELECT array_fill(n, '{3}') FROM generate_series(1, 100)));

SELECT throws_ok($$SELECT hnswf_calibrate('docs_index', '{}'::date[])$$,
                 'calibration needs at least 100 queries, not 0');

TRUNCATE docs;
SELECT throws_ok($$SELECT hnswf_calibrate('docs_index', others(300))$$,
                 'cannot calibrate index "docs_index", which has no vectors');
SELECT is_empty($$SELECT * FROM hnswf_calibrate('docs_index', NULL)$$, 'an empty index has nothing to try');

INSERT INTO docs SELECT i, topical(i, 3), 0 FROM generate_series(1, 100) i;
SELECT is_empty($$SELECT * FROM hnswf_calibrate('docs_index', others(300))$$, 'nor has a small one');
DELETE FROM docs;
VACUUM docs;
INSERT INTO docs SELECT i, vec(i), 0 FROM generate_series(1, 2500) i;
ANALYZE docs;
SELECT is(check_query('true', vec(-1), 'docs'), 'ok', 'queries of the old length are dropped with it');
SELECT lives_ok($$SELECT hnswf_verify('docs_index', true)$$, 'and the index is sound');

SELECT * FROM finish();
