-- The search node: cached plans, cursors, thresholds, filters and bitmaps.
\ir ../lib/plans.sql
SELECT no_plan();

SET enable_seqscan = off;
SET enable_sort = off;
SET jit = off;
CALL search_badly();

\set near 'SELECT id, v <-> point_at(0) AS d FROM items'

-- Cached plans

SET plan_cache_mode = force_generic_plan;
PREPARE page (real[], bigint, bigint) AS
SELECT id, v <-> $1 AS d FROM items WHERE tenant = 3 ORDER BY d LIMIT $2 OFFSET $3;
SELECT matches(shape('EXECUTE page (point_at(0), 30, 0)'), 'hnswf approximate');
SELECT is(exact_answer('EXECUTE page (point_at(0), 30, 0)'),
          true_answer(:'near' || ' WHERE tenant = 3 ORDER BY d LIMIT 30'),
          'a cached plan obeys hnswf.target_recall');
SELECT is(answer('EXECUTE page (point_at(0), NULL, 30)'),
          true_answer(:'near' || ' WHERE tenant = 3 ORDER BY d OFFSET 30'),
          'a NULL limit skips the truly nearest rows');
SELECT is(cardinality(answer('EXECUTE page (NULL, 30, 0)')), 30,
          'a NULL vector gives rows all the same');

PREPARE stream AS :near WHERE tenant = 3 ORDER BY d;
SELECT is(answer('EXECUTE stream'), true_answer(:'near' || ' WHERE tenant = 3 ORDER BY d'), 'no limit is exact');
SET hnswf.approximate_cursors = on;
BEGIN;
DECLARE streamed CURSOR FOR :near WHERE tenant = 3 ORDER BY d;
FETCH streamed \gset first_
SELECT ok(is_sorted(jsonb_build_object('d', :first_d) || answer('FETCH ALL streamed')) AND
          (SELECT approximate FROM hnswf_last_scan()), 'an approximate cursor is sorted');
COMMIT;
EXECUTE stream \g /dev/null
SELECT ok(approximate, 'a cached plan obeys hnswf.approximate_cursors') FROM hnswf_last_scan();
SELECT is_exact('SELECT min(v <-> point_at(0)) FROM items', 'min, with approximate cursors');
RESET hnswf.approximate_cursors;

-- Cursors

CREATE FUNCTION fetch_ids(command text) RETURNS int[] LANGUAGE sql AS $$
    SELECT array_agg((r ->> 'id')::int) FROM unnest(answer(command)) AS r
$$;
SELECT ARRAY(SELECT (r ->> 'id')::int FROM unnest(true_answer(:'near' || ' ORDER BY d LIMIT 5')) AS r) AS first \gset

BEGIN;
DECLARE scrolling SCROLL CURSOR WITH HOLD FOR :near ORDER BY d;
SELECT is(fetch_ids('FETCH 5 FROM scrolling'), :'first', 'a cursor is exact');
SELECT is(fetch_ids('FETCH BACKWARD 1 FROM scrolling'), (:'first'::int[])[4:4], 'and scrolls');
COMMIT;
MOVE ABSOLUTE 0 IN scrolling;
SELECT is(fetch_ids('FETCH 5 FROM scrolling'), :'first', 'and is held');

BEGIN;
DECLARE unlocked NO SCROLL CURSOR FOR :near ORDER BY d;
DECLARE locked CURSOR FOR :near ORDER BY d LIMIT 5 FOR UPDATE;
DECLARE nested CURSOR FOR SELECT * FROM (:near ORDER BY d LIMIT 5 FOR UPDATE) AS s;
MOVE 1 IN nested;
MOVE 2 IN unlocked;
MOVE 3 IN locked;
UPDATE items SET shelf = shelf WHERE CURRENT OF nested RETURNING id AS nearest \gset
UPDATE items SET shelf = shelf WHERE CURRENT OF unlocked RETURNING id AS second \gset
UPDATE items SET shelf = shelf WHERE CURRENT OF locked RETURNING id AS third \gset
COMMIT;
SELECT is(ARRAY[:nearest, :second, :third], (:'first'::int[])[1:3], 'WHERE CURRENT OF');

-- Thresholds

RESET hnswf.strategy;
RESET hnswf.ef_search;
CREATE FUNCTION within(clause text, bound text, vector text DEFAULT 'point_at(0)')
RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    DEALLOCATE ALL;
    EXECUTE format('PREPARE within (real[], real[], float8) AS SELECT id FROM items '
                   'WHERE %s ORDER BY v <-> $1 LIMIT 500', clause);
    RETURN format('EXECUTE within (point_at(0), %s, %s)', vector, bound);
END
$$;
CREATE FUNCTION check_threshold(clause text) RETURNS SETOF text LANGUAGE plpgsql AS $$
DECLARE
    tenth float8 := (true_answer('SELECT v <-> point_at(0) AS d FROM items ORDER BY d LIMIT 10'))[10] ->> 'd';
    bound text;
BEGIN
    FOREACH bound IN ARRAY ARRAY[quote_literal(tenth), 'NULL', '''NaN''', '''Infinity''', '0'] LOOP
        RETURN NEXT is(exact_answer(within(clause, bound)), true_answer(within(clause, bound)),
                       clause || ' at ' || bound);
    END LOOP;
    PERFORM answer(within(clause, '0.1'));
    RETURN NEXT cmp_ok(heap_fetches, '<', 50::int8, clause || ' ends the search') FROM hnswf_last_scan();
    RETURN NEXT is(exact_answer(within(clause, '3', 'point_at(7)')),
                   true_answer(within(clause, '3', 'point_at(7)')), clause || ', other vector');
END
$$;
SELECT check_threshold(clause) FROM unnest(ARRAY[
    'v <-> $1 < $3', 'v <-> $1 <= $3', '$3 > v <-> $1', '$3 >= $1 <-> v', 'v <-> $2 <= $3',
    'v <-> $1 < $3::real', '1 - (v <-> $1) >= 1 - $3', '1 - $3 < 1 - (v <-> $2)',
    'v <-> $1 <= $3 AND v <-> $1 < 100 AND tenant < 15']) AS clause;
SELECT is(exact_answer(within(clause, '3')), true_answer(within(clause, '3')), clause || ' is no threshold')
FROM unnest(ARRAY['v <-> $1 > $3', '1 - (v <-> $1) < 1 - $3', 'v <-> $1 < shelf', 'v <=> $1 < $3 / 6']) AS clause;
RESET plan_cache_mode;

-- The cosine distance from a zero vector is NaN, which exceeds every number.
CREATE TABLE angles AS SELECT id, v FROM items WHERE id <= 200;
INSERT INTO angles VALUES (0, array_fill(0, '{24}')), (-1, NULL);
CREATE INDEX ON angles USING hnswf (v real_cosine_ops);
SELECT is_exact(format('SELECT id FROM angles WHERE %s ORDER BY v <=> %s, id',
                       format(clause, vector), vector), format(clause, vector))
FROM unnest(ARRAY['1 - (v <=> %s) > 0.3', 'v <=> %s < 0.7']) AS clause,
     unnest(ARRAY['point_at(0)', 'array_fill(0::real, ''{24}'')']) AS vector;

-- Filters

CREATE SEQUENCE calls;
SELECT is(cardinality(answer(:'near' || ' WHERE nextval(''calls'') > 0 ORDER BY d LIMIT 10')), 10);
SELECT is(currval('calls'), 10::int8, 'a volatile filter runs once for each row returned');
SELECT is(cardinality(answer(:'near' || ' WHERE (SELECT nextval(''calls'') + id) > 0 ORDER BY d LIMIT 10')), 10);
SELECT is(currval('calls'), 20::int8, 'also inside a subquery');

-- The nearest rows are dead.
BEGIN;
DELETE FROM items WHERE id IN (SELECT id FROM items ORDER BY v <-> point_at(0) LIMIT 3000);
SELECT is_approximate(:'near', 'ORDER BY d LIMIT 30', 'dead rows');
SELECT is((SELECT count(*) FROM items), 1000::int8, 'count(*)');
COMMIT;

-- Bitmaps of other indexes

CREATE TABLE wide WITH (autovacuum_enabled = off) AS
SELECT i AS id, i % 97 AS a, ARRAY[i % 89] AS tags, int4range(i % 83, i % 83 + 1) AS span,
       repeat('x', 500) AS padding, point_at(i, 8) AS v
FROM generate_series(1, 20000) AS i;
CREATE INDEX ON wide USING hnswf (v) WITH (m = 4, ef_construction = 16);
CREATE INDEX ON wide (a);
CREATE INDEX ON wide USING gin (tags);
CREATE INDEX ON wide USING gist (span);
ANALYZE wide;

CREATE FUNCTION check_bitmap(clause text) RETURNS SETOF text LANGUAGE sql AS $$
    WITH q (query) AS (SELECT 'SELECT id, v <-> point_at(0, 8) AS d FROM wide WHERE ' || clause)
    SELECT matches(shape(query || ' ORDER BY d LIMIT 10'), 'hnswf.*Bitmap Index Scan', clause) FROM q
    UNION ALL
    SELECT is_approximate(query, 'ORDER BY d LIMIT 10', clause) FROM q
$$;
SELECT check_bitmap(clause)
FROM unnest(ARRAY['a = 5', 'tags @> ''{5}''', 'span @> 5', 'a = 5 OR tags @> ''{5}''']) AS clause;

SELECT cardinality(answer('SELECT id FROM wide WHERE a = 5 ORDER BY v <-> point_at(0, 8) LIMIT 10')) \gset
SELECT cmp_ok(heap_fetches, '<', 50::int8, 'a bitmap spares heap reads') FROM hnswf_last_scan();

\set each 'SELECT n.* FROM generate_series(1, 4) AS g, LATERAL (SELECT id FROM wide WHERE a = g / 2 ORDER BY v <-> point_at(g, 8) LIMIT 10) AS n'
SELECT matches(shape(:'each'), 'Bitmap Index Scan');
SELECT is(exact_answer(:'each'), true_answer(:'each'), 'a bitmap follows its parameters');

-- The plan is cached while the bitmap fits in memory, and run when it does not.
SET plan_cache_mode = force_generic_plan;
PREPARE lossy (int, int) AS
SELECT id FROM wide WHERE a BETWEEN $1 AND $2 ORDER BY v <-> point_at(0, 8) LIMIT 10;
SELECT matches(shape('EXECUTE lossy (0, 30)'), 'Bitmap Index Scan');
SET work_mem = '64kB';
SELECT is(exact_answer('EXECUTE lossy (0, 30)'),
          true_answer('SELECT id FROM wide WHERE a <= 30 ORDER BY v <-> point_at(0, 8) LIMIT 10'),
          'lossy pages pass');
RESET work_mem;

-- Parallel workers get the plan as text.

SELECT set_config(name, 'on', false) AS forced FROM pg_settings
WHERE name IN ('force_parallel_mode', 'debug_parallel_query') \gset
\set parallel 'SELECT id, v <-> point_at(0, 8) AS d FROM wide WHERE a = 5 AND v <-> point_at(0, 8) < 9 ORDER BY d, id LIMIT 10'
SET hnswf.target_recall = 1;
SELECT matches(shape(:'parallel'), '^Gather.*hnswf ties, hnswf');
CREATE TABLE gathered AS :parallel;
SELECT is(answer('TABLE gathered'), true_answer(:'parallel'), 'in a parallel worker');

SELECT * FROM finish();
