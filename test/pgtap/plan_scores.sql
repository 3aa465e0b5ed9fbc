-- Monotone functions of the distance, as sort keys and in thresholds; and a radius.
\ir ../lib/shapes.sql
SELECT no_plan();

-- Sort keys

SELECT is_served(format('SELECT id, %s AS score FROM %s ORDER BY score %s, id LIMIT 20', score, tab, direction))
FROM unnest('{chunks, odd}'::text[]) tab, (VALUES
    ('1 - @d', 'DESC'), ('1 - @d', 'DESC NULLS LAST'), ('@d', 'NULLS FIRST'), ('-@d', 'DESC'),
    ('@d * -1', 'DESC'), ('1 - @d / 2', 'DESC'), ('2 * (@d + 1) - 3', 'ASC'), ('(1 - @d)::real', 'DESC'),
    ('round((1 - @d)::numeric, 2)', 'DESC'), ('(100 - 100 * @d)::numeric(6, 1)', 'DESC'),
    ('1.0 / (1.0 + @d)', 'DESC'), ('(SELECT 1) - @d', 'DESC'),
    ('1 - hnswf_cosine_distance(point_at(-1, 8), v)', 'DESC')) AS scores (score, direction);

SELECT is_served(query) FROM unnest(ARRAY[
    'SELECT id FROM chunks WHERE tenant = 3 ORDER BY 1 - @d DESC LIMIT 10 OFFSET 5',
    'WITH s AS (SELECT id, 1 - @d AS score FROM odd) SELECT * FROM s WHERE score > 0.3 ORDER BY score DESC, id LIMIT 10',
    'SELECT * FROM (SELECT id, 1 - @d AS s FROM odd UNION ALL SELECT -id - 99, 2 - @d FROM chunks) u ORDER BY s DESC, id LIMIT 20',
    'SELECT id, rank() OVER (ORDER BY 1 - @d DESC) FROM chunks LIMIT 10']) query;

SELECT doesnt_match(shape(expand(query)), 'hnswf', key || ' is no order of the index')
FROM unnest(ARRAY['1 - @d', '@d DESC', '@d * 0', '@d * (SELECT -1)', '1 / (@d - 1) DESC', '@d + shelf',
                  '@d + random()', '@d + ''Infinity''', 'abs(1 - @d) DESC', '1 - (v <-> point_at(0, 8)) DESC']) key,
     format('SELECT id FROM chunks ORDER BY %s LIMIT 10', key) query;

-- Too many rows wait at once, and the scan sorts them all.
SET enable_seqscan = off;
SET enable_sort = off;
SET work_mem = '64kB';
CREATE TABLE copies AS
SELECT i AS id, CASE WHEN i % 500 = 0 THEN '{1e-45, 0, 0, 0, 0, 0, 0, 0}' ELSE point_at(i % 2, 8) END AS v
FROM generate_series(1, 3000) i;
CREATE INDEX ON copies USING hnswf (v real_cosine_ops);
\set scores 'SELECT 1 - (v <=> array_fill(0.25::real, ''{8}'')) AS score FROM copies ORDER BY score DESC'
SELECT is_exact(:'scores', 'NaN first, among many ties');
SELECT is((answer(:'scores'))[1] ->> 'score', 'NaN', 'of a vector that has a code, and underflows');
RESET work_mem;
SELECT is_exact(:'scores', 'NaN first');
RESET enable_sort;
RESET enable_seqscan;

-- Thresholds

SELECT is_served(format('SELECT id FROM %s WHERE %s ORDER BY @d, id LIMIT 500', tab, clause), 120)
FROM unnest('{chunks, odd}'::text[]) tab, unnest(ARRAY[
    '1 - @d / 2 > 0.97', '@d * -1 >= -0.06', '-@d > -0.06', '(1 - @d)::real >= 0.94', '0.06 > @d::numeric',
    'round((1 - @d)::numeric, 2) >= 0.95', '(1 - @d)::numeric(3, 2) > 0.94', '1 / (1 + @d) > 0.95',
    '(1 - @d) * (SELECT 100) > 94', '1 - @d BETWEEN 0.94 AND 0.96', 'floor(@d * 20) <= 0',
    'hnswf_cosine_distance(v, point_at(-1, 8)) < 0.06']) clause;

-- The bound is the score of a row, which must not be lost to rounding.
SET enable_seqscan = off;
SELECT is_right(format('SELECT id FROM odd WHERE %s >= (SELECT %1$s FROM odd WHERE id = 7) ORDER BY @d, id', score))
FROM unnest(ARRAY['1e9 - @d', '(1e5 - @d)::real::numeric', '1 / (1e-3 + @d)', 'trunc((-@d)::numeric, 1)',
                  '@d * (SELECT -3)', '-@d * (SELECT -3)', '-@d * (SELECT 0)', '-@d + (SELECT NULL::float8)',
                  '-@d + (SELECT ''NaN''::float8)', '-@d / (SELECT ''Infinity''::float8)']) score;
RESET enable_seqscan;

-- These name no column, and yet differ from row to row.
SET enable_seqscan = off;
SELECT is(answer(expand(query)), true_answer(expand(query)), name_of(query)) FROM unnest(ARRAY[
    'SELECT @d + unnest(''{0, 10}''::float8[]) FROM chunks ORDER BY 1 LIMIT 4',
    'SELECT @d - count(*) OVER (ROWS UNBOUNDED PRECEDING) < -19000 FROM chunks
     ORDER BY @d - count(*) OVER (ROWS UNBOUNDED PRECEDING) LIMIT 4']) query;
SELECT lives_ok('SELECT id FROM chunks ORDER BY 1 - (v <=> point_at(generate_series(1, 2), 8)) DESC NULLS LAST LIMIT 4',
                'a set of query vectors');
RESET enable_seqscan;

-- A radius

SELECT is_served(query, 150, 'exact') FROM unnest(ARRAY[
    'SELECT id FROM chunks WHERE @d < 0.06 ORDER BY @d',
    'SELECT id FROM chunks WHERE @d < 0.06 AND tenant < 50 ORDER BY id + 0',
    'SELECT count(*) FROM chunks WHERE @d < 0.06',
    'SELECT count(*) FROM odd WHERE 1 - @d > 0.9',
    'SELECT EXISTS (SELECT FROM chunks WHERE @d < 0.001)',
    'SELECT EXISTS (SELECT FROM chunks WHERE @d < 1)',
    'SELECT count(*) FROM chunks WHERE v <=> (SELECT NULL::real[]) < 1']) query;
SELECT cmp_ok(counted('SELECT EXISTS (SELECT FROM chunks WHERE @d < 1)', 'Distances'), '<', 2000::numeric,
              'EXISTS does not score every row');
SELECT is_right(query) FROM unnest(ARRAY[
    'SELECT count(*), sum(id) FROM chunks WHERE @d < 1',
    'SELECT count(*), sum(id) FROM odd WHERE 1 - @d > 0',
    'SELECT n, (SELECT count(*) FROM chunks WHERE v <=> point_at(n, 8) < 0.1) FROM generate_series(1, 3) n']) query;

-- One bound rules out a page of codes, whatever their errors.  Each radius just holds a row.
CREATE TABLE uneven AS
SELECT i AS id, ARRAY(SELECT x * (1 + i % 5) FROM unnest(point_at(i, 8)) x)::real[] AS v FROM generate_series(1, 1500) i;
CREATE INDEX ON uneven USING hnswf (v real_l2_ops) WITH (bits = 4, m = 4, ef_construction = 16, seed = 1);
CREATE INDEX ON uneven USING hnswf (v real_ip_ops) WITH (bits = 4, m = 4, ef_construction = 16, seed = 1);
ANALYZE uneven;
SET enable_seqscan = off;
SELECT is_exact(query, 'at the edge of a radius by ' || operator)
FROM unnest('{<->, <#>}'::text[]) operator,
     format('SELECT (SELECT count(*) FROM uneven WHERE v %1$s q <= edge)
             FROM (SELECT q, (SELECT (v %1$s q) + 0 * id FROM uneven ORDER BY 1 LIMIT 1 OFFSET 2) AS edge
                   FROM generate_series(-40, -1) n, point_at(n, 8) q OFFSET 0) s', operator) query;
RESET enable_seqscan;

CALL search_badly();
SELECT is(answer(query), true_answer(query), 'a radius under a LIMIT with no order is not short')
FROM expand('SELECT count(*), sum(DISTINCT id) FROM (SELECT id FROM chunks WHERE @d < 0.1 LIMIT 1000) s') query;
SELECT (true_answer(expand('SELECT count(*) FROM chunks WHERE @d < 0.1')))[1] ->> 'count' AS within \gset
SELECT is(cardinality(answer(expand('DELETE FROM chunks WHERE @d < 0.1 RETURNING id'))), :within, 'DELETE');

SELECT * FROM finish();
