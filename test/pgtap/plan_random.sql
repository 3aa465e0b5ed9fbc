-- Random plan shapes under random planner settings, against the true answer.
\ir ../lib/plans.sql
SELECT no_plan();
SET jit = off;
CALL search_badly();

CREATE TABLE few AS SELECT * FROM items WHERE id <= 600;
INSERT INTO few SELECT -i, i, i, NULL FROM generate_series(1, 9) AS i;
CREATE INDEX ON few USING hnswf (v, tenant) WITH (m = 4);
CREATE INDEX ON few (shelf);
CREATE TABLE parts (LIKE few) PARTITION BY HASH (id);
CREATE TABLE part_0 PARTITION OF parts FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE part_1 PARTITION OF parts FOR VALUES WITH (MODULUS 2, REMAINDER 1);
INSERT INTO parts TABLE few;
CREATE INDEX ON parts USING hnswf (v, shelf) WITH (m = 4);
CREATE INDEX ON parts (id);
CREATE TABLE scores AS SELECT id, v <-> point_at(0) AS score FROM few WHERE id % 3 = 0;
CREATE INDEX ON scores (score);
ANALYZE few, parts, scores;

-- "o.n" is a column of the outer query, if there is one.
CREATE FUNCTION random_query(seed int) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    outer_form text := pick(seed, 'outer', '%s', '%s',
        'SELECT s.* FROM (%s) AS s ORDER BY d, id',
        'SELECT s.* FROM generate_series(1, 3) AS o (n), LATERAL (%s) AS s ORDER BY o.n, d, id',
        'SELECT s.* FROM generate_series(1, 3) AS o (n) LEFT JOIN LATERAL (%s) AS s ON true ORDER BY o.n, d, id',
        'SELECT (SELECT count(*) FROM (%s) AS s) FROM generate_series(1, 3) AS o (n)');
    n text := CASE WHEN outer_form LIKE '%o (n)%' THEN 'o.n' ELSE '2' END;
    distance text := format(pick(seed, 'distance', 't.v <-> point_at(0)', 't.v <-> point_at(%s)',
                                 'point_at(0) <-> t.v'), n);
BEGIN
    RETURN format(outer_form, concat_ws(' ',
        'SELECT t.id,', distance, 'AS d',
        pick(seed, 'output', '', '', ', t', ', 1 - (' || distance || ') AS similarity',
             ', (SELECT score FROM scores WHERE id = t.id)',
             format(', rank() OVER (ORDER BY %s)', distance),
             format(', count(*) OVER (ORDER BY %s)', distance)),
        'FROM', pick(seed, 'table', 'few', 'few', 'parts',
                     '(SELECT *, 1 AS arm FROM few UNION ALL SELECT id + 1000, tenant, shelf, v, 2 FROM parts)',
                     format('(SELECT *, coalesce(shelf, %s) AS extra FROM few)', n)), 'AS t',
        pick(seed, 'join', '', '', '', 'JOIN scores j USING (id)', 'LEFT JOIN scores j USING (id)',
             'RIGHT JOIN scores j USING (id)', 'JOIN parts j USING (id)',
             'JOIN scores j ON j.score = t.v <-> point_at(0)',
             'CROSS JOIN LATERAL (SELECT generate_series(0, t.id % 3)) AS j'),
        'WHERE', format(pick(seed, 'filter', 'true', 't.tenant = %s', 't.shelf = %s',
             't.tenant < 9 OR t.tenant = 9 + %s', 't.shelf IN (%s, 7, 8) AND t.tenant > 4',
             't.id IN (SELECT id FROM scores)', '%s > 1', 't.v IS NULL OR t.id < 9'), n),
        pick(seed, 'threshold', '', '', format('AND %s < 3.5 + %s * 0.1', distance, n)),
        'ORDER BY d, t.id',
        format(pick(seed, 'limit', 'LIMIT 1', 'LIMIT 10', 'LIMIT 10', 'LIMIT 5 * %s', 'LIMIT 10 OFFSET %s',
                    'LIMIT nullif(%s, 2)', 'FETCH FIRST 7 ROWS WITH TIES', ''), n)));
END
$$;

CREATE FUNCTION try_query(seed int, OUT query text, OUT plan text, OUT fault text)
LANGUAGE plpgsql AS $$
DECLARE
    truth jsonb[];
    got jsonb[];
BEGIN
    PERFORM set_config('enable_' || name, pick(seed, name, 'on', 'off'), false)
    FROM unnest('{seqscan, sort, hashjoin, mergejoin, material, memoize, partitionwise_join}'::text[]) AS name;

    query := random_query(seed);
    plan := shape(query);
    truth := true_answer(query);
    got := answer(query);

    -- Rows within a threshold are found only at the target recall.
    fault := CASE WHEN exact_answer(query) <> truth THEN 'not exact on request'
                  WHEN query !~ '< 3.5' AND cardinality(got) <> cardinality(truth) THEN 'short'
                  WHEN plan !~ 'approximate' AND got <> truth THEN 'not exact'
                  WHEN query !~ 'o \(n\)' AND NOT is_sorted(got) THEN 'not sorted' END;
END
$$;

CREATE TABLE trials AS SELECT t.* FROM generate_series(1, 250) AS seed, try_query(seed) AS t;
SELECT is_empty('SELECT * FROM trials WHERE fault IS NOT NULL', 'every plan keeps the promises');
SELECT isnt_empty(format('SELECT FROM trials WHERE plan ~ %L', pattern), 'tried ' || pattern)
FROM unnest(ARRAY['hnswf exact', 'Nested Loop, hnswf approximate', 'Merge Append, hnswf approximate',
                  'WindowAgg.*hnswf']) AS pattern;

SELECT * FROM finish();
