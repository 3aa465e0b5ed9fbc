-- Data that codes resolve badly, or that traps a graph, costs time and not recall.
\ir ../lib/recall.sql
SELECT no_plan();

CREATE FUNCTION combine(a real[], weight float8, b real[]) RETURNS real[]
LANGUAGE sql IMMUTABLE RETURN ARRAY(SELECT (x + weight * y)::real FROM unnest(a, b) AS u (x, y));

CREATE TABLE shapes (name text, expression text);
INSERT INTO shapes VALUES
  ('a large offset', 'combine(array_fill(10000::real, ARRAY[24]), 1, topical(%1$s))'),
  ('one huge coordinate', '(abs(%1$s) %% 2 * 1e5)::real || (topical(%1$s))[2:]'),
  ('near-duplicates', 'combine(vec(abs(%1$s) %% 10, 24), 1e-4, vec(%1$s, 24))'),
  ('tiny values', 'combine(array_fill(0::real, ARRAY[24]), 1e-18, topical(%1$s))'),
  ('huge values', 'combine(array_fill(0::real, ARRAY[24]), 1e18, topical(%1$s))');

CREATE FUNCTION try_shape(name text, expression text, bits int) RETURNS SETOF text
LANGUAGE plpgsql AS $$
BEGIN
  EXECUTE format('CREATE TABLE docs AS SELECT i AS id, %s AS embedding, i %% 7 AS kind
                  FROM generate_series(1, 6000) i', format(expression, 'i'));
  EXECUTE format('CREATE INDEX ON docs USING hnswf (embedding, kind) WITH (m = 8, bits = %s)', bits);
  EXECUTE format('UPDATE queries SET query = %s', format(expression, '-n'));
  ANALYZE docs;
  name := format('%s at %s bits', name, bits);
  RETURN NEXT is(check_query('kind < 4', query, 'docs'), 'ok', name || ': promises')
    FROM queries WHERE n = 1;
  RETURN NEXT cmp_ok(mean_recall('docs', 'true', query_count => 25), '>=', 0.95::float8, name);
  DROP TABLE docs;
END $$;

SELECT try_shape(name, expression, 8) FROM shapes;
SELECT try_shape(name, expression, 4) FROM shapes WHERE name = 'near-duplicates';

-- Every code is scored here, so rows can be lost only in reranking.
CREATE TABLE docs AS SELECT i AS id, vec(i, 256) AS embedding FROM generate_series(1, 1500) i;
CREATE INDEX ON docs USING hnswf (embedding real_l2_ops) WITH (bits = 4);
UPDATE queries SET query = vec(-n, 256);
SELECT cmp_ok(mean_recall('docs', 'true', 100, target => 0.999, query_count => 100), '>=', 0.999::float8,
              'coarse codes reach a high target');
CREATE FUNCTION fetches_at(target float8) RETURNS bigint LANGUAGE sql AS $$
  SELECT scan_index('docs', 'true', vec(-1, 256), 10, 'sweep', target);
  SELECT heap_fetches FROM hnswf_last_scan();
$$;
SELECT cmp_ok(fetches_at(0.999), '>', fetches_at(0.95), 'by reranking more rows');
DROP TABLE docs;

-- A third of the rows are one vector, half of them built and half inserted.
UPDATE queries SET query = topical(-n);
CREATE TABLE docs WITH (autovacuum_enabled = off, vacuum_index_cleanup = on) AS
SELECT i AS id, topical(CASE WHEN hashint4(i) % 5 = 0 THEN 1 ELSE i END) AS embedding, i % 997 AS tenant
FROM generate_series(1, 10000) i;
CREATE INDEX ON docs USING hnswf (embedding, tenant) WITH (m = 8);
INSERT INTO docs SELECT i, topical(1), i % 997 FROM generate_series(10001, 12000) i;
ANALYZE docs;

CREATE FUNCTION copies_found(condition text, k int) RETURNS bigint LANGUAGE sql AS $$
  SELECT count(*) FROM unnest(scan_index('docs', condition, topical(1), k, 'gate')) WHERE distance = 0
$$;

SELECT cmp_ok(mean_recall('docs', 'true', 10, 'gate'), '>=', 0.95::float8, 'copies trap no walk');
SELECT is(copies_found('true', 10), 10::bigint, 'a query among the copies finds copies');
SELECT ok(heap_fetches <= 20 AND distances < 2000, 'and does not go through them all')
FROM hnswf_last_scan();
SELECT is(copies_found('true', 3000), 3000::bigint, 'any number of them can be reached');
SELECT is(copies_found('tenant = 5', 3), 3::bigint, 'also under a filter');

DELETE FROM docs WHERE embedding = topical(1) AND id % 100 <> 0;
CREATE VIEW copies AS SELECT count(*) FROM docs WHERE embedding = topical(1);
SELECT is(copies_found('true', 100), (TABLE copies), 'dead copies hide no live one');
VACUUM docs;
SELECT is(copies_found('true', 100), (TABLE copies), 'nor does VACUUM lose one');

SELECT * FROM finish();
