-- hnswf_last_scan, hnswf_recall, and what they and EXPLAIN tell whom.
\ir ../lib/plans.sql
\connect
SET jit = off;
SELECT no_plan();

\set near 'SELECT id, v <-> point_at(0) AS d FROM items'
\set first_query :near ' ORDER BY d LIMIT 10'

-- Planning this statement loads the library.
SELECT matches(shape(:'first_query'), '^Sort, Limit, hnswf approximate', 'the first query of a connection');
SELECT is_empty('SELECT * FROM hnswf_last_scan()', 'no row before the first scan');

SET enable_seqscan = off;
SELECT cardinality(answer(:'near' || ' WHERE tenant = 3 ORDER BY d LIMIT 10')) \gset
SELECT results_eq(
    'SELECT index::text COLLATE "default", approximate, round(estimated_selectivity::numeric, 2),
            distances >= 10, heap_fetches BETWEEN 10 AND 100 FROM hnswf_last_scan()',
    $$VALUES ('items_v', true, 0.05, true, true)$$, 'hnswf_last_scan');

-- hnswf_recall

CALL search_badly();
\set top :near ' ORDER BY d LIMIT 30'
SELECT is(recall, (SELECT count(*) / 30::float8
                   FROM (SELECT unnest(answer(:'top')) INTERSECT SELECT unnest(true_answer(:'top'))) AS s),
          'recall is the share of true rows')
FROM hnswf_recall(:'top');
SELECT ok(recall < 1 AND approximate_ms > 0 AND exact_ms > 0, 'misses show') FROM hnswf_recall(:'top');
SELECT is((hnswf_recall('SELECT id FROM (' || :'top' || ') AS s ORDER BY id')).recall,
          (hnswf_recall(:'top')).recall, 'rows are compared if the query hides the distance');
SELECT is((hnswf_recall('SELECT id FROM items ORDER BY v <-> $1 LIMIT 30', ARRAY[point_at(0), point_at(-1)])).recall,
          ((hnswf_recall(:'top')).recall + (hnswf_recall(replace(:'top', '(0)', '(-1)'))).recall) / 2,
          'the mean over sample vectors');
SELECT is((hnswf_recall('SELECT 1 WHERE false')).recall, 1::float8, 'nothing to find');
SELECT is(current_setting('hnswf.target_recall') || current_setting('transaction_read_only'), '0.95off',
          'settings are restored');

CREATE TABLE copies AS SELECT i AS id, point_at(1) AS v FROM generate_series(1, 500) AS i;
CREATE INDEX ON copies USING hnswf (v);
SELECT is((hnswf_recall('SELECT id FROM copies ORDER BY v <-> point_at(0) LIMIT 10')).recall, 1::float8,
          'any of the rows at one distance will do');

CREATE FUNCTION wipe() RETURNS void LANGUAGE sql AS 'DELETE FROM items';
SELECT throws_ok(format('SELECT hnswf_recall(%L)', query), '22023', NULL, 'refused: ' || query)
FROM unnest(ARRAY['', 'SELECT 1; SELECT 2', 'DELETE FROM items', 'COMMIT', 'SELECT 1 INTO t',
                  'SELECT id FROM items FOR UPDATE',
                  'WITH d AS (DELETE FROM items RETURNING id) TABLE d']) AS query;
SELECT throws_ok($$SELECT hnswf_recall('SELECT wipe()')$$, '25006');
SELECT is(current_setting('transaction_read_only'), 'off', 'also after an error');
SELECT throws_ok($$SELECT hnswf_recall('SELECT $1', '{}'::real[])$$, '22023');

-- Row security

CREATE FUNCTION explained(query text) RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
    plan jsonb;
BEGIN
    EXECUTE 'EXPLAIN (ANALYZE, FORMAT JSON) ' || query INTO plan;
    RETURN jsonb_path_query_first(plan, 'strict $.** ? (exists (@.Search))');
END
$$;
CREATE FUNCTION check_privacy(query text, shown boolean, name text) RETURNS SETOF text LANGUAGE sql AS $$
    SELECT is(explained(query) ?| '{Estimated Selectivity, Distances, Cells, Heap Fetches}', shown, name || ': EXPLAIN')
    UNION ALL
    SELECT is(num_nonnulls(estimated_selectivity, observed_selectivity, distances, neighbor_lists,
                           cells, heap_fetches) > 0, shown, name || ': hnswf_last_scan')
    FROM hnswf_last_scan()
$$;
CREATE FUNCTION spy(shelf int) RETURNS boolean LANGUAGE plpgsql STABLE COST 0.0001 AS $$
BEGIN
    ASSERT shelf < 3, 'saw a hidden row';
    RETURN true;
END
$$;

BEGIN;
CREATE ROLE regress_hnswf_reader;
CREATE VIEW visible AS TABLE items;
GRANT SELECT ON visible TO regress_hnswf_reader;
SET ROLE regress_hnswf_reader;
SELECT check_privacy(replace(:'top', 'items', 'visible'), false, 'through a view');
SELECT throws_ok(format('SELECT hnswf_recall(%L)', :'top'), '42501');
RESET ROLE;
GRANT SELECT ON items TO regress_hnswf_reader;
SET ROLE regress_hnswf_reader;
SELECT check_privacy(:'top', true, 'with SELECT');

RESET ROLE;
ALTER TABLE items ENABLE ROW LEVEL SECURITY;
CREATE POLICY low ON items USING (shelf IN (SELECT generate_series(0, 2)));
SET ROLE regress_hnswf_reader;
SELECT check_privacy(:'top', false, 'under a policy');
SELECT is(explained(:'near' || ' WHERE random() >= 0 ORDER BY d LIMIT 30') #>> '{Plans,0,Rows Removed by Filter}',
          '0', 'hidden rows are not counted');
SELECT set_config(name, 'on', true) AS forced FROM pg_settings
WHERE name IN ('force_parallel_mode', 'debug_parallel_query') \gset
SELECT is(explained(:'near' || ' WHERE clock_timestamp() > ''epoch'' ORDER BY d LIMIT 30')
              #>> '{Plans,0,Rows Removed by Filter}', '0', 'nor in a worker');
SELECT set_config(name, 'off', true) AS forced FROM pg_settings
WHERE name IN ('force_parallel_mode', 'debug_parallel_query') \gset
SELECT is_approximate(:'near' || ' WHERE spy(shelf)', 'ORDER BY d LIMIT 30', 'policies run first');

RESET ROLE;
ALTER POLICY low ON items USING (v <-> point_at(0) < 3);
CREATE FUNCTION spy(v real[]) RETURNS boolean LANGUAGE plpgsql STABLE COST 0.0001 AS $$
BEGIN
    ASSERT v <-> point_at(0) < 3, 'saw a hidden row';
    RETURN true;
END
$$;
SET ROLE regress_hnswf_reader;
SELECT is_exact(:'near' || ' WHERE spy(v) ORDER BY d', 'a threshold that is a policy runs first');

SELECT * FROM finish();
ROLLBACK;
