-- The target holds for queries that are unlike the table's rows.
\ir ../lib/recall.sql
SELECT no_plan();

CREATE FUNCTION moved(point real[], seed bigint, length float8) RETURNS real[]
LANGUAGE sql IMMUTABLE STRICT
RETURN ARRAY(SELECT (x + length * y)::real FROM unnest(point, vec(seed, cardinality(point))) pair (x, y));

CREATE PROCEDURE ask(query text) LANGUAGE plpgsql AS $$
BEGIN
  EXECUTE format('UPDATE queries SET query = (%s)', query);
END $$;

CREATE FUNCTION recall_holds(tab regclass, label text, least_recall float8 DEFAULT 0.95,
                             k int DEFAULT 10, target float8 DEFAULT 0.95)
RETURNS SETOF text LANGUAGE sql AS $$
  SELECT cmp_ok(mean_recall(tab, condition, k, target => target), '>=', least_recall,
                format('%s, %s, at %s', tab, label, condition))
  FROM unnest(ARRAY['true', 'price < 300', 'price < 100', 'price < 30']) condition
$$;

-- Each of 1,500 documents lies near one of 60 topics, and has 20 chunks.
CREATE FUNCTION document(n int) RETURNS real[] LANGUAGE sql IMMUTABLE
RETURN moved(vec(1000000 + n % 60, 24), 2000000 + n, 0.7);

CREATE TABLE chunks WITH (autovacuum_enabled = off) AS
SELECT i AS id, moved(document(i / 20), i, 0.3) AS embedding, abs(hashint4(i)) % 1000 AS price
FROM generate_series(0, 29999) i;
CREATE INDEX ON chunks USING hnswf (embedding real_cosine_ops, price);
ANALYZE chunks;

CALL ask('moved(document(5000 + n), -n, 0.3)');
SELECT recall_holds('chunks', 'questions about no stored document');
SELECT recall_holds('chunks', 'the same at a strict target', 0.99, target => 0.99);

CALL ask('SELECT array_agg(mean ORDER BY i)
          FROM (SELECT i, avg(x)::real AS mean
                FROM generate_series(0, 1 + n % 4) j,
                     unnest(document(abs(hashint4(10 * n + j)) % 1500)) WITH ORDINALITY element (x, i)
                GROUP BY i) means');
SELECT recall_holds('chunks', 'blends', 0.9);

-- Topics 0 to 69 do not overlap.
CREATE TABLE topics WITH (autovacuum_enabled = off) AS
SELECT i AS id, moved(vec(1000000 + i % 70, 32), i, 0.6) AS embedding, i % 70 AS topic,
       abs(hashint4(i)) % 1000 AS price
FROM generate_series(1, 20000) i;
CREATE INDEX ON topics USING hnswf (embedding real_cosine_ops, price);
ANALYZE topics;

CALL ask('moved(vec(3000000 + n, 32), -n, 0.6)');
SELECT recall_holds('topics', 'topics that the table lacks');
SELECT cmp_ok(mean_recall('topics', 'true', k, query_count => 100), '>=', 0.95::float8,
              'the same for LIMIT ' || k)
FROM unnest(ARRAY[1, 100]) k;

CREATE TABLE grown (LIKE topics INCLUDING INDEXES) WITH (autovacuum_enabled = off);
INSERT INTO grown SELECT * FROM topics WHERE id <= 10000;
SELECT ok(NOT calibrated, 'inserts do not calibrate') FROM indexes_of('grown') index, hnswf_info(index);
SELECT recall_holds('grown', 'topics that the table lacks');

-- The index does not have "topic", so the query's own is rejected on the heap.
CALL ask('moved(vec(1000003, 32), -n, 0.6)');
SELECT cmp_ok(mean_recall('topics', 'topic <> 3', query_count => 100), '>=', 0.95::float8,
              'rows that the heap rejects');
DELETE FROM topics WHERE topic = 3;
SELECT cmp_ok(mean_recall('topics', 'true', query_count => 100), '>=', 0.95::float8, 'dead rows');

-- Between the selectivities that calibration tries, and beyond the last.
CREATE TABLE even WITH (autovacuum_enabled = off) AS
SELECT i AS id, vec(i) AS embedding, abs(hashint4(i)) % 1000 AS price FROM generate_series(1, 20000) i;
CREATE INDEX ON even USING hnswf (embedding, price);
ANALYZE even;
CALL ask('vec(-n)');
SELECT cmp_ok(mean_recall('even', 'price < ' || bound, k), '>=', 0.95::float8,
              format('LIMIT %s at %s rows in 1000', k, bound))
FROM (VALUES (70, 10), (50, 10), (30, 10), (20, 10), (5, 10), (100, 20), (100, 30)) cases (bound, k);

-- More copies of the query than a scan can queue in this much memory.
INSERT INTO even SELECT i, vec(0), i % 1000 FROM generate_series(20001, 40000) i;
ANALYZE even;
SET work_mem = '64kB';
CREATE FUNCTION reads_among_copies(strategy text) RETURNS bigint LANGUAGE sql AS $$
  SELECT check_answer(scan_index('even', 'price < 500', vec(0), 10, strategy),
                      scan_table('even', 'price < 500', vec(0)), 10, strategy);
  SELECT heap_fetches FROM hnswf_last_scan();
$$;
SELECT cmp_ok(reads_among_copies(strategy), '<=', 60::bigint, strategy || ' reads few of the copies')
FROM unnest(ARRAY['auto', 'gate', 'sweep']) strategy;

SELECT * FROM finish();
