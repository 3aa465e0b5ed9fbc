-- Subgraphs for the values of linked columns.
\ir ../lib/recall.sql
SELECT no_plan();

-- Tenant 0 has half the rows, 1 a tenth, 2 a hundredth and 3 three; NULL a tenth.
CREATE FUNCTION tenant_of(i int) RETURNS int LANGUAGE sql IMMUTABLE
RETURN CASE WHEN i IN (5, 50, 500) THEN 3
            WHEN abs(hashint4(i)) % 100 < 50 THEN 0
            WHEN abs(hashint4(i)) % 100 < 60 THEN 1
            WHEN abs(hashint4(i)) % 100 < 61 THEN 2
            WHEN abs(hashint4(i)) % 100 >= 71 THEN 4 + i % 1000 END;

CREATE TABLE docs WITH (autovacuum_enabled = off, vacuum_index_cleanup = on) AS
SELECT i AS id, topical(i) AS embedding, tenant_of(i) AS tenant, 'l' || i % 7 AS language
FROM generate_series(1, 12000) i;
CREATE INDEX docs_index ON docs USING hnswf (embedding, tenant, language)
WITH (m = 8, link_columns = 'Tenant , language');
ANALYZE docs;

CREATE FUNCTION linked_holds(label text) RETURNS SETOF text LANGUAGE sql AS $$
  SELECT lives_ok($q$SELECT hnswf_verify('docs_index', true)$q$, label || ': verified')
  UNION ALL
  SELECT cmp_ok(mean_recall('docs', condition, 10, 'linked', query_count => 100), '>=', 0.95::float8,
                format('%s: %s', label, condition))
  FROM unnest(ARRAY['tenant = 0', 'tenant = 1', 'tenant = 2', 'tenant = 3', 'tenant IS NULL',
                    'language = ''l2''', 'tenant = 1 AND language = ''l2''']) condition
  UNION ALL
  SELECT never_falls_back('docs', condition, 'linked', label)
  FROM unnest(ARRAY['tenant = 0', 'tenant = 1', 'tenant = 2', 'language = ''l2''']) condition
$$;

SELECT linked_holds('built');

SELECT is(cardinality(scan_index('docs', 'tenant = 1', topical(-1), 10, 'linked')), 10, 'ten rows');
SELECT is(final_strategy, 'linked', 'came from the subgraph') FROM hnswf_last_scan();
SELECT cmp_ok(distances, '<', 1000::bigint, 'and from only a part of it') FROM hnswf_last_scan();

-- Half of a language's rows are tenant 0's, and a seventh of those have the language.
SELECT is(cardinality(scan_index('docs', 'tenant = 0 AND language = ''l2''', topical(-1), 10, 'linked')),
          10, 'two linked columns');
SELECT cmp_ok(observed_selectivity, '>', 0.3::float8, 'search the smaller subgraph') FROM hnswf_last_scan();

SELECT is(cardinality(scan_index('docs', 'tenant < 2', topical(-1), 10, 'linked')), 10, 'a range');
SELECT is(strategy, 'gate', 'has no subgraph') FROM hnswf_last_scan();

INSERT INTO docs SELECT i, topical(i), tenant_of(i), 'l' || i % 7 FROM generate_series(12001, 15000) i;
UPDATE docs SET tenant = 2 WHERE id % 100 = 1;
DELETE FROM docs WHERE id % 3 = 0;
VACUUM docs;
INSERT INTO docs SELECT i, topical(i), tenant_of(i), 'l' || i % 7 FROM generate_series(15001, 17000) i;
SELECT linked_holds('after changes');

INSERT INTO docs SELECT i, topical(i), -1, 'l0' FROM generate_series(17001, 17500) i;
SELECT never_falls_back('docs', 'tenant = -1', 'linked', 'a tenant that the build never saw');
SELECT cmp_ok(mean_recall('docs', 'tenant = -1', 10, 'linked', query_count => 100), '>=', 0.95::float8,
              'has a subgraph too');

CREATE TABLE renamed (embedding real[], old int);
CREATE INDEX renamed_index ON renamed USING hnswf (embedding, old) WITH (link_columns = old);
ALTER TABLE renamed RENAME old TO new;
REINDEX INDEX renamed_index;
SELECT is(linked_columns, 1, 'a renamed column stays linked') FROM hnswf_info('renamed_index');

SELECT replace(pg_get_indexdef('renamed_index'::regclass), 'renamed_index', 'restored') AS dumped \gset
SET check_function_bodies = off;
SET client_min_messages = error;
SELECT lives_ok(:'dumped', 'and its dump can be restored');
RESET check_function_bodies;
SELECT lives_ok('REINDEX INDEX restored', 'and rebuilt');
DROP INDEX restored;

ALTER INDEX renamed_index SET (link_columns = new);
REINDEX INDEX renamed_index;
ALTER TABLE renamed ALTER new TYPE bigint;
SELECT is(linked_columns, 1, 'the option can follow the rename') FROM hnswf_info('renamed_index');

SELECT * FROM finish();
