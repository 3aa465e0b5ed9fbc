-- Partitioned tables.
\ir ../lib/plans.sql
SELECT no_plan();

CREATE TABLE parts (LIKE items) PARTITION BY LIST (tenant);
CREATE TABLE part_low PARTITION OF parts FOR VALUES IN (0, 1, 2, 3, 4, 5);
CREATE TABLE part_empty PARTITION OF parts FOR VALUES IN (-1);
CREATE TABLE part_reordered (v real[], shelf int, tenant int, id int NOT NULL);
ALTER TABLE parts ATTACH PARTITION part_reordered FOR VALUES IN (6, 7, 8, 9, 10);
CREATE TABLE part_rest PARTITION OF parts DEFAULT PARTITION BY HASH (id);
CREATE TABLE part_even PARTITION OF part_rest FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE part_odd PARTITION OF part_rest FOR VALUES WITH (MODULUS 2, REMAINDER 1);
INSERT INTO parts TABLE items;
CREATE INDEX ON parts USING hnswf (v, tenant) WITH (m = 4);
ANALYZE parts;

\set near 'SELECT id, v <-> point_at(0) AS d FROM parts'

SELECT matches(shape(:'near' || ' ORDER BY d LIMIT 10'), 'Merge Append, hnswf approximate',
               'the planner chooses the indexes');

CREATE TABLE part_tiny PARTITION OF parts FOR VALUES IN (-2);
INSERT INTO parts SELECT -i, -2, 1, point_at(-i) FROM generate_series(1, 100) AS i;
ANALYZE parts;
SELECT matches(shape(:'near' || ' WHERE tenant IN (-2, 1) ORDER BY d LIMIT 10'),
               'Merge Append, Sort, Seq Scan, hnswf approximate', 'a tiny partition is sorted');

SET enable_seqscan = off;
SET enable_sort = off;
SET jit = off;
SET max_parallel_workers_per_gather = 0;
CALL search_badly();

SELECT is_approximate(query, tail, name) FROM (VALUES
    ('all partitions', :'near', 'ORDER BY d LIMIT 30'),
    ('one partition', :'near' || ' WHERE tenant = 7', 'ORDER BY d LIMIT 30'),
    ('pruned at run time', :'near' || ' WHERE tenant = (SELECT 7)', 'ORDER BY d LIMIT 30'),
    ('second key', :'near' || ' WHERE shelf < 9', 'ORDER BY d, id LIMIT 30 OFFSET 5'),
    ('whole rows', 'SELECT parts, tableoid, v <-> point_at(0) AS d FROM parts', 'ORDER BY d LIMIT 30'),
    ('join', :'near' || ' JOIN (VALUES (1), (2)) AS s (shelf) USING (shelf)', 'ORDER BY d LIMIT 30')
) AS cases (name, query, tail);

SELECT is_exact(:'near' || ' WHERE shelf = 5 ORDER BY d', 'no limit');
SELECT is_exact(:'near' || ' WHERE v <-> point_at(0) < 3 ORDER BY d', 'threshold');

-- The partitions share the subquery's plan, and reach it at different times.
CREATE TABLE picked AS SELECT id, id % 3 AS round FROM items;
ANALYZE picked;
SELECT unnest(ARRAY[matches(shape(query), 'Merge Append, hnswf', name || ': plan'),
                    is(exact_answer(query), true_answer(query), name || ': no hash table outlives its outer row')])
FROM (VALUES ('filter', 'id FROM parts WHERE shelf < 25 OR id IN (%s)'),
             ('select list', 'id, shelf < 25 OR id IN (%s) AS picked FROM parts')) AS cases (name, start),
     format('SELECT g, n.* FROM generate_series(0, 2) g, LATERAL (SELECT %s ORDER BY v <-> point_at(0) LIMIT 60) n',
            format(start, 'SELECT id FROM picked WHERE round = g')) AS query;

-- An inheritance child without the index is sorted.
CREATE TABLE more_items () INHERITS (items);
INSERT INTO more_items SELECT -i, 1, 1, point_at(-i) FROM generate_series(1, 500) AS i;
ANALYZE items, more_items;
SELECT is_approximate('SELECT id, v <-> point_at(0) AS d FROM items', 'ORDER BY d LIMIT 30', 'inheritance');

SELECT * FROM finish();
