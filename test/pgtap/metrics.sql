-- The promises under L1, Hamming and Jaccard distances, and for sparse vectors.
\set ON_ERROR_STOP on
SET client_min_messages = warning;
CREATE EXTENSION pgtap;
\ir ../lib/fixture.sql
SELECT EXISTS (SELECT FROM pg_available_extensions WHERE name = 'vector') AS pgvector \gset
SELECT no_plan();

-- Rows come in 40 families.  A negative seed makes a query.
CREATE FUNCTION real_value(seed int) RETURNS real[] LANGUAGE sql IMMUTABLE
RETURN ARRAY(SELECT 2 * a + b FROM unnest(vec(abs(seed) % 40, 20), vec(seed + 1000000, 20)) AS u (a, b));

CREATE TABLE classes (name text, type text, operator text, function text);
INSERT INTO classes VALUES ('real_l1', 'real', '<+>', 'hnswf_l1_distance');

\if :pgvector
CREATE EXTENSION hnswf_vector CASCADE;
CREATE FUNCTION vector_value(seed int) RETURNS vector LANGUAGE sql IMMUTABLE RETURN real_value(seed);
CREATE FUNCTION halfvec_value(seed int) RETURNS halfvec LANGUAGE sql IMMUTABLE RETURN real_value(seed);

CREATE FUNCTION bit_value(seed int) RETURNS bit(100) LANGUAGE sql IMMUTABLE
RETURN (SELECT string_agg((a + b > 0.3)::int::text, '')::bit(100)
        FROM unnest(vec(abs(seed) % 40, 100), vec(seed + 1000000, 100)) AS u (a, b));

-- About half of the family's 24 terms, with either sign.  One row in 150 has no
-- terms, and one has more than a code can hold.
CREATE FUNCTION sparsevec_value(seed int) RETURNS sparsevec LANGUAGE sql IMMUTABLE
RETURN (SELECT format('{%s}/1000000000', string_agg(format('%s:%s', 1 + (abs(seed) % 40 * 11 + i) * 1000003, weight - 0.2), ','))::sparsevec
        FROM unnest(vec(seed, CASE seed % 150 WHEN 3 THEN 0 WHEN 13 THEN 200 ELSE 24 END))
          WITH ORDINALITY AS u (weight, i)
        WHERE weight > 0);

INSERT INTO classes VALUES
  ('vector_l1', 'vector', '<+>', 'l1_distance'),
  ('halfvec_l1', 'halfvec', '<+>', 'l1_distance'),
  ('bit_hamming', 'bit', '<~>', 'hamming_distance'),
  ('bit_jaccard', 'bit', '<%>', 'jaccard_distance'),
  ('sparsevec_l2', 'sparsevec', '<->', 'l2_distance'),
  ('sparsevec_cosine', 'sparsevec', '<=>', 'cosine_distance'),
  ('sparsevec_ip', 'sparsevec', '<#>', '-inner_product'),
  ('sparsevec_l1', 'sparsevec', '<+>', 'l1_distance');
\endif

-- Each table has the name of its class.  The fixture's queries become seeds.
CREATE OR REPLACE FUNCTION distance_sql(tab regclass, query real[]) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
  class classes := (SELECT classes FROM classes WHERE name = tab::text);
  value text;
BEGIN
  EXECUTE format('SELECT %s_value(%s)::text', class.type, -1 - abs(query[1] * 10000)::int) INTO value;
  RETURN format('embedding %s %L', class.operator, value);
END $$;
CREATE OR REPLACE FUNCTION dimensions_of(tab regclass) RETURNS int LANGUAGE sql RETURN 1;

CREATE FUNCTION run(statement text) RETURNS void LANGUAGE plpgsql AS $$ BEGIN EXECUTE statement; END $$;

SELECT FROM (SELECT DISTINCT type FROM classes) types, run(format(
  'CREATE TABLE %1$s_rows AS
   SELECT id, CASE WHEN embedding IS NOT NULL THEN %1$s_value(id) END AS embedding, tenant, tags
   FROM new_items(1, 1200, 1)', type));
SELECT FROM classes, run(format(
  'CREATE TABLE %1$I WITH (autovacuum_enabled = off) AS TABLE %2$s_rows;
   CREATE INDEX %1$s_index ON %1$I USING hnswf (embedding %1$s_ops, tenant, tags) WITH (seed = 1, m = 8);
   ANALYZE %1$I', name, type));
SELECT is(check_index(name), 'ok', name || ', built') FROM classes;

-- The radius is the distance of the 30th row, so that it has ties to keep.
CREATE FUNCTION check_radius(class classes) RETURNS text LANGUAGE plpgsql
SET enable_seqscan = off SET cpu_operator_cost = 0.1 AS $$
DECLARE
  matches hit[] := scan_table(class.name, 'true', '{0.5}');
  call text := format('%s(%s)', class.function,
                      replace(distance_sql(class.name, '{0.5}'), ' ' || class.operator, ','));
  found int;
BEGIN
  EXECUTE format('SELECT count(*) FROM (SELECT FROM %s WHERE %s <= %L ORDER BY %2$s OFFSET 0) found',
                 class.name, call, (matches[30]).distance) INTO found;
  ASSERT found = (SELECT count(*) FROM unnest(matches) WHERE distance <= (matches[30]).distance),
    format('%s rows', found);
  ASSERT (SELECT index::text = class.name || '_index' AND heap_fetches BETWEEN found AND found + 15
          FROM hnswf_last_scan()), (SELECT scan::text FROM hnswf_last_scan() scan);
  RETURN 'ok';
END $$;
SELECT is(check_radius(classes), 'ok', name || ', a radius by the function') FROM classes;

SELECT lives_ok(format('SELECT hnswf_calibrate(%L, (SELECT array_agg(%s_value(-i)) FROM generate_series(1, 100) i))',
                       name || '_index', type), name || ', fitted to queries')
FROM classes WHERE name IN ('real_l1', 'bit_jaccard', 'sparsevec_ip');

-- Grown from nothing, with copies and a linked column, and then half deleted.
DELETE FROM classes WHERE name IN ('vector_l1', 'halfvec_l1', 'bit_jaccard', 'sparsevec_l2');
SELECT FROM classes, run(format(
  'ALTER INDEX %1$s_index SET (link_columns = tenant); TRUNCATE %1$I;
   INSERT INTO %1$I TABLE %2$s_rows; UPDATE %1$I SET tenant = 3 WHERE id < 100;
   DELETE FROM %1$I WHERE id %% 2 = 0', name, type));
SELECT format('VACUUM (ANALYZE, INDEX_CLEANUP on) %I', name) FROM classes \gexec
SELECT is(check_index(name), 'ok', name || ', grown and vacuumed') FROM classes;

-- A distant first row makes the others take a second centre.
TRUNCATE real_l1;
INSERT INTO real_l1 VALUES (0, array_fill(1e6, '{20}'), 0, '{}');
INSERT INTO real_l1 TABLE real_rows;
SELECT is(check_index('real_l1'), 'ok', 'L1 after an odd first row');
SELECT FROM scan_index('real_l1', 'true', '{0.5}', 10, 'auto', 1);
SELECT cmp_ok(heap_fetches, '<', 60::bigint, 'and its codes are precise') FROM hnswf_last_scan();

SELECT is(ARRAY['{1,-2}'::real[] <+> '{4,2}'::real[], '{1,-2}'::real[] <+> '{4,2}'::float8[]], '{7,7}', 'the operator');
SELECT throws_ok($$SELECT '{1,NaN}'::real[] <+> '{4,2}'::real[]$$, '22000', 'vector must not contain NaN');

SELECT * FROM finish();
