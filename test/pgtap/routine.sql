-- Ordinary statements that an index must not turn into errors or wrong answers.
\ir ../lib/plans.sql
SELECT no_plan();
SET enable_seqscan = off;
SET enable_sort = off;

-- An arm of OR that no row reaches

CREATE TYPE team AS ENUM ('red', 'blue');
CREATE TABLE shelves AS SELECT id, v, tenant, true AS shared, 'red'::team AS team FROM items;
CREATE INDEX ON shelves USING hnswf (v, tenant, shared, team);
ANALYZE shelves;
\set nearest 'SELECT id FROM shelves WHERE %s ORDER BY v <-> point_at(0), id'

SET app.teams = 'green';
SELECT is_exact(format(:'nearest', clause), clause)
FROM unnest(ARRAY['shared OR team = ANY (string_to_array(current_setting(''app.teams''), '','')::team[])',
                  'shared OR current_setting(''app.teams'')::int > 0']) clause;

SET app.tenant = 3;
SET plan_cache_mode = force_generic_plan;
PREPARE mine AS SELECT id FROM shelves WHERE shared OR tenant = current_setting('app.tenant')::int
ORDER BY v <-> point_at(0);
PREPARE listed AS SELECT id FROM shelves WHERE tenant < (SELECT 99) OR tenant = current_setting('app.tenant')::int
ORDER BY v <-> point_at(0);
SELECT is(cardinality(answer('EXECUTE mine') || answer('EXECUTE listed')), 8000);
SET app.tenant = '';
SELECT is(cardinality(answer('EXECUTE mine')), 4000, 'nor in a cached plan');
SELECT is(cardinality(answer('EXECUTE listed')), 4000, 'nor beside a subquery');
UPDATE shelves SET shared = false WHERE id > 100;
VACUUM shelves;
SELECT throws_ok($$SELECT answer('EXECUTE mine')$$, '22P02', NULL, 'but a row that reaches it raises the error');
SET app.tenant = 3;
SELECT is(cardinality(answer('EXECUTE mine')), 295, 'and the plan still works');
SELECT cmp_ok(heap_fetches, '<', 600::int8, 'in the index') FROM hnswf_last_scan();
RESET plan_cache_mode;

-- NaN distances under a threshold

CREATE TABLE angles AS SELECT i AS id, ARRAY[cos(i), sin(i)]::real[] AS v FROM generate_series(1, 3000) i;
INSERT INTO angles VALUES (-1, '{0,0}'), (-2, '{1e-30,0}'), (-3, '{0,1e30}'), (-4, NULL);
CREATE INDEX ON angles USING hnswf (v real_cosine_ops);
SELECT is_exact(format('SELECT id FROM angles WHERE 1 - (v <=> %L) > %s ORDER BY v <=> %1$L, id', query, bound),
                format('NaN near %s, above %s', query, bound))
FROM unnest('{"{0,1}", "{1e20,1e20}"}'::text[]) query, unnest('{0.999, 2}'::text[]) bound;

-- hnswf.approximate_cursors

CALL search_badly();
SET hnswf.approximate_cursors = on;
CREATE VIEW ranked AS SELECT id FROM items ORDER BY v <-> point_at(0);
CREATE FUNCTION ranked_in_sql() RETURNS SETOF int LANGUAGE sql AS 'SELECT id FROM items ORDER BY v <-> point_at(0)';
CREATE FUNCTION ranked_in_plpgsql() RETURNS SETOF int LANGUAGE plpgsql AS
  'BEGIN RETURN QUERY SELECT id FROM items ORDER BY v <-> point_at(0); END';
CREATE FUNCTION ranked_in_loop() RETURNS SETOF int LANGUAGE plpgsql AS $$
DECLARE
  ranking CURSOR FOR SELECT id FROM items ORDER BY v <-> point_at(0);
BEGIN
  FOR item IN ranking LOOP
    RETURN NEXT item.id;
  END LOOP;
END $$;
CREATE FUNCTION count_ranked() RETURNS int8 LANGUAGE plpgsql AS 'BEGIN RETURN count(*) FROM ranked_in_plpgsql(); END';
CREATE FUNCTION open_ranking(ranking refcursor) RETURNS void LANGUAGE plpgsql AS
  'BEGIN OPEN ranking FOR SELECT id FROM items ORDER BY v <-> point_at(0); END';
\set ranking 'SELECT id FROM items ORDER BY v <-> point_at(0)'

:ranking \g /dev/null
SELECT cmp_ok(:ROW_COUNT, '<', 4000, 'the outermost level omits rows');
PREPARE ranking AS :ranking;
EXECUTE ranking \g /dev/null
SELECT cmp_ok(:ROW_COUNT, '<', 4000, 'also when prepared');
EXPLAIN ANALYZE :ranking \g /dev/null
SELECT ok(approximate, 'and in EXPLAIN ANALYZE') FROM hnswf_last_scan();
SELECT cmp_ok(recall, '<', 1::float8, 'as hnswf_recall tells') FROM hnswf_recall(:'ranking');
BEGIN;
DECLARE declared CURSOR FOR :ranking;
FETCH ALL declared \g /dev/null
SELECT cmp_ok(:ROW_COUNT, '<', 4000, 'and in a cursor');
SELECT open_ranking('opened') \g /dev/null
MOVE ALL opened;
SELECT cmp_ok(:ROW_COUNT, '<', 4000, 'even one that a function opened for the client');
COMMIT;

SELECT is(count(*), 0::int8, 'RETURN QUERY') FROM items WHERE id NOT IN (SELECT ranked_in_plpgsql());
SELECT is(count(*), 0::int8, 'a function''s loop') FROM items WHERE id NOT IN (SELECT ranked_in_loop());
DO $$
DECLARE
  ids int[] := ARRAY(SELECT ranked_in_plpgsql());
BEGIN
  PERFORM set_config('app.ids', cardinality(ids)::text, false);
END $$;
SELECT is(current_setting('app.ids'), '4000', 'a variable');
PREPARE counted (int8) AS SELECT is($1, 4000::int8, 'an argument of EXECUTE');
EXECUTE counted (count_ranked());
SELECT is_exact('SELECT count(*) FROM ranked', 'a subquery');
SELECT is((SELECT count(*) FROM ranked_in_sql()), 4000::int8, 'an SQL function');
CREATE TABLE copied AS SELECT id FROM items ORDER BY v <-> point_at(0);
SELECT is(count(*), 4000::int8, 'CREATE TABLE AS') FROM copied;
CREATE MATERIALIZED VIEW kept AS SELECT id FROM items ORDER BY v <-> point_at(0) WITH NO DATA;
REFRESH MATERIALIZED VIEW kept;
SELECT is(count(*), 4000::int8, 'REFRESH') FROM kept;
DELETE FROM copied WHERE id NOT IN (SELECT id FROM ranked);
DELETE FROM copied WHERE id NOT IN (SELECT ranked_in_plpgsql());
SELECT is(count(*), 4000::int8, 'DELETE') FROM copied;
RESET hnswf.approximate_cursors;
RESET hnswf.strategy;
RESET hnswf.ef_search;

-- A float8[] query

PREPARE doubles (float8[]) AS SELECT id, v <-> $1 AS d FROM items ORDER BY d LIMIT 10;
PREPARE commuted (float8[]) AS SELECT id, $1 <-> v AS d FROM items WHERE $1 <-> v < 9 ORDER BY d LIMIT 10;
CREATE FUNCTION takes_doubles(mode text) RETURNS SETOF text LANGUAGE sql SET plan_cache_mode = auto AS $$
  SELECT set_config('plan_cache_mode', mode, true);
  SELECT matches(shape(call), 'hnswf approximate', mode || ': plan') || E'\n' ||
         is(exact_answer(call), true_answer('SELECT id, v <-> point_at(0) AS d FROM items ORDER BY d LIMIT 10'), mode)
  FROM unnest('{doubles, commuted}'::text[]) name, format('EXECUTE %s (%L)', name, point_at(0)) call
$$;
SELECT takes_doubles(mode) FROM unnest('{force_custom_plan, force_generic_plan}'::text[]) mode;
SELECT is(ARRAY[v <=> '{0,2}'::float8[], v <#> '{2,2}'::float8[], v <-> ARRAY[4, 4], v <-> ARRAY[4.0, 4.0],
                ARRAY[1, 0] <-> ARRAY[4, 4], ARRAY[1, 0] <-> '{4,4}', v <-> NULL::float8[]],
          '{1, -2, 5, 5, 5, 5, NULL}', 'other operands resolve as well')
FROM CAST('{1,0}' AS real[]) v;

SELECT lives_ok(format('EXECUTE doubles (%L)', '{1e-50}'::float8[] || point_at(0, 23)::float8[]), 'a tiny element');
SELECT is('{3,0}'::real[] <-> '{-1e-50,4}'::float8[], 5::float8, 'is rounded to zero');
SELECT throws_ok(format('SELECT ''{1,0}''::real[] <-> %L::float8[]', query), code, message, query)
FROM (VALUES ('{1e50,0}', '22003', 'vector element is out of range for type real'),
             ('{inf,0}', '22000', 'vector must not contain infinity'),
             ('{NaN,0}', '22000', 'vector must not contain NaN'),
             ('{NULL,0}', '22004', 'vector must not contain nulls'),
             ('{{1,0}}', '2202E', 'vector must be a one-dimensional array'),
             ('{}', '22000', 'vector must not be empty')) AS cases (query, code, message);

-- EXPLAIN names a subquery as core does.

CREATE FUNCTION explained(query text) RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
  plan jsonb;
BEGIN
  EXECUTE 'EXPLAIN (FORMAT JSON) ' || query INTO plan;
  RETURN plan -> 0 -> 'Plan';
END $$;
SELECT is(plan ->> 'Tested in Index', plan #>> '{Plans,1,Index Cond}', 'an InitPlan in EXPLAIN')
FROM explained('SELECT id FROM items WHERE tenant = (SELECT 7) ORDER BY v <-> point_at(0)') plan;

-- The length of vectors

CREATE TABLE lengths (id int, v real[]) WITH (autovacuum_enabled = off);
CREATE INDEX lengths_index ON lengths USING hnswf (v real_cosine_ops);
INSERT INTO lengths VALUES (0, NULL);
BEGIN;
INSERT INTO lengths VALUES (1, '{1,2}');
ROLLBACK;
VACUUM lengths;
SELECT is(dimensions, NULL, 'VACUUM frees the length') FROM hnswf_info('lengths_index');
SELECT is_exact('SELECT id FROM lengths ORDER BY v <=> ''{1,2,3}''', 'for queries');
INSERT INTO lengths SELECT id, point_at(id, 20) FROM generate_series(1, 600) id;
SELECT is_exact('SELECT id FROM lengths ORDER BY v <=> point_at(0, 20)', 'and for rows');
SELECT is(bits, 8, 'whose codes suit it') FROM hnswf_info('lengths_index');
SELECT throws_ok('INSERT INTO lengths VALUES (1, ''{1,2}'')', '22000', NULL, 'until one fixes it');

SELECT pg_relation_size('lengths_index') AS size \gset
DELETE FROM lengths WHERE id > 0;
VACUUM lengths;
INSERT INTO lengths VALUES (1, array_fill(0, '{20}'));
SELECT is(pg_relation_size('lengths_index'), :size + 8192::int8, 'the same length keeps its cells');
VACUUM lengths;
SELECT throws_ok('INSERT INTO lengths VALUES (1, ''{1,2}'')', '22000', NULL, 'a zero vector has a length too');
SELECT lives_ok('SELECT hnswf_verify(''lengths_index'', true)');

-- A plain VACUUM skips the indexes when few of a table's pages have dead rows.
CREATE TABLE unfilled WITH (autovacuum_enabled = off) AS
SELECT id, NULL::real[] AS v, repeat('x', 200) AS body FROM generate_series(1, 5000) id;
CREATE INDEX ON unfilled USING hnswf (v);
INSERT INTO unfilled VALUES (0, '{1,2}');
DELETE FROM unfilled WHERE id = 0;
CREATE FUNCTION hint_of(command text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
  hint text;
BEGIN
  EXECUTE command;
  RETURN NULL;
EXCEPTION WHEN data_exception THEN
  GET STACKED DIAGNOSTICS hint = PG_EXCEPTION_HINT;
  RETURN hint;
END $$;
SELECT substring(hint_of('INSERT INTO unfilled VALUES (0, ''{1,2,3}'')') FROM 'VACUUM(?: \(.*\))?') AS hinted \gset
:hinted unfilled;
SELECT lives_ok('INSERT INTO unfilled VALUES (0, ''{1,2,3}'')', 'the hint''s command frees the length in a large table');

-- A linked column that was renamed

CREATE TABLE renamed (v real[], old int, other int);
CREATE INDEX renamed_index ON renamed USING hnswf (v, old, other) WITH (link_columns = old);
ALTER TABLE renamed RENAME old TO new;
ALTER TABLE renamed ALTER other TYPE bigint;
SELECT is(linked_columns, 1, 'stays linked when a type changes') FROM hnswf_info('renamed_index');
SET client_min_messages = error;
SELECT lives_ok('ALTER TABLE renamed ALTER new TYPE bigint', 'and blocks no later change');

-- Privileges

BEGIN;
CREATE ROLE hnswf_routine;
CREATE FUNCTION features(id int) RETURNS real[] LANGUAGE plpgsql IMMUTABLE AS 'BEGIN RETURN ARRAY[id]; END';
REVOKE EXECUTE ON FUNCTION features FROM PUBLIC;
CREATE TABLE featured AS SELECT id, id % 100 AS tenant FROM generate_series(1, 300) id;
CREATE INDEX ON featured USING hnswf (features(id), tenant);
GRANT SELECT ON featured TO hnswf_routine;
SET ROLE hnswf_routine;
SELECT is(shape('SELECT id FROM featured WHERE tenant = 7'), 'Index Scan');
SELECT is(cardinality(answer('SELECT id FROM featured WHERE tenant = 7')), 3, 'no EXECUTE for an unused expression');
SELECT throws_ok('SELECT hnswf_info(''items_v'')', '42501');
RESET ROLE;
GRANT pg_monitor TO hnswf_routine;
SET ROLE hnswf_routine;
SELECT is(live_rows, 4000::int8, 'pg_monitor may call hnswf_info') FROM hnswf_info('items_v');
SELECT throws_ok('SELECT hnswf_verify(''items_v'')', '42501', NULL, 'but not hnswf_verify');

SELECT * FROM finish();
ROLLBACK;
