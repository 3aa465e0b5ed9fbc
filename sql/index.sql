SET client_min_messages = warning;
CREATE EXTENSION IF NOT EXISTS hnswf;
RESET client_min_messages;
SET enable_seqscan = off;
\set SHOW_CONTEXT never

CREATE TABLE points (id int, v real[], kind int, tags int[]);

-- Options
CREATE INDEX ON points USING hnswf (v) WITH (m = 1);
CREATE INDEX ON points USING hnswf (v) WITH (ef_construction = 2);
CREATE INDEX ON points USING hnswf (v) WITH (bits = 5);
CREATE INDEX ON points USING hnswf (v) WITH (signature_bytes = 12);
CREATE INDEX ON points USING hnswf (v) WITH (lists = 100);
CREATE INDEX ON points USING hnswf (v, kind) WITH (link_columns = 'id');
CREATE INDEX ON points USING hnswf (v, kind) WITH (link_columns = 'kind;');
CREATE INDEX ON points USING hnswf (v, kind) WITH (link_columns = 'kind,,');
CREATE INDEX ON points USING hnswf (v, tags) WITH (link_columns = 'tags');
CREATE INDEX ON points USING hnswf (v, (v[1:2]));
CREATE INDEX ON points USING hnswf (v real_l2_ops, v real_cosine_ops);
CREATE UNIQUE INDEX ON points USING hnswf (v);
SET hnswf.target_recall = 95;

-- An empty index is one page, and NULLs may come before any vector
CREATE INDEX points_cosine ON points USING hnswf (v real_cosine_ops, kind);
SELECT pg_relation_size('points_cosine') / current_setting('block_size')::int AS pages;
SELECT id FROM points ORDER BY v <=> '{1,0}' LIMIT 3;
INSERT INTO points (id, v, kind) VALUES (1, NULL, 1);
SELECT id FROM points ORDER BY v <=> '{1,0}' LIMIT 3;
INSERT INTO points (id, v, kind) VALUES
  (2, '{0,0}', 0), (3, '{-1,0}', 1), (4, '{3,4}', 0), (5, '{1,0}', NULL);

-- Zero vectors, then NULLs, come last
SELECT id, round((v <=> '{1,0}')::numeric, 3) FROM points ORDER BY v <=> '{1,0}' LIMIT 9;
SELECT id FROM points WHERE kind = 1 ORDER BY v <=> '{1,0}';
SELECT id FROM points WHERE v IS NOT NULL ORDER BY v <=> '{1,0}';
SELECT id FROM points WHERE v IS NULL ORDER BY v <=> '{1,0}';
SELECT v <=> '{0,0}' AS distance FROM points ORDER BY 1 LIMIT 9;
SELECT count(*) FROM (SELECT FROM points ORDER BY v <=> (SELECT NULL::real[]) LIMIT 9) found;

-- Unordered scans
EXPLAIN (COSTS OFF) SELECT id FROM points WHERE kind = 0;
SELECT array_agg(id ORDER BY id) FROM points WHERE kind = 0;
SELECT array_agg(id ORDER BY id) FROM points WHERE kind IS NULL;
SELECT count(*) FROM points;

-- Bad rows leave the index whole
INSERT INTO points (v) VALUES ('{1,2,3}');
INSERT INTO points (v) VALUES ('{1,NaN}');
SELECT id FROM points ORDER BY v <=> '{1,2,3}' LIMIT 1;
SELECT hnswf_verify('points_cosine', true);

-- Inner product, on an expression, in a partial index
CREATE INDEX points_ip ON points USING hnswf ((v[1:1]) real_ip_ops) WHERE id > 2;
SELECT id FROM points WHERE id > 2 ORDER BY v[1:1] <#> '{1}' LIMIT 2;
SELECT index FROM hnswf_last_scan();

-- TRUNCATE forgets the dimensions; the widest vector fits, at its default width
DROP INDEX points_ip;
TRUNCATE points;
INSERT INTO points (id, v) SELECT i, array_fill(1::real, ARRAY[15999]) || i::real * 100
FROM generate_series(1, 20) i;
SELECT id FROM points ORDER BY v <=> (array_fill(0::real, ARRAY[15999]) || 1::real) LIMIT 2;
SELECT dimensions, bits, live_rows FROM hnswf_info('points_cosine');
CREATE INDEX ON points USING hnswf (v) WITH (bits = 8);
DROP TABLE points;

-- A temporary table is emptied in place at each commit
CREATE TEMPORARY TABLE scratch (id int, v real[]) ON COMMIT DELETE ROWS;
CREATE INDEX ON scratch USING hnswf (v);
BEGIN;
INSERT INTO scratch SELECT i, ARRAY[i, 0] FROM generate_series(1, 300) i;
SELECT id FROM scratch ORDER BY v <-> '{7.1,0}' LIMIT 2;
COMMIT;
BEGIN;
INSERT INTO scratch SELECT i, ARRAY[0, 1000 + i] FROM generate_series(1, 300) i;
SELECT id FROM scratch ORDER BY v <-> '{0,1007.1}' LIMIT 2;
COMMIT;
