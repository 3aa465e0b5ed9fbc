-- pgvector's types beside ours: installation, operators and operator classes.
\set ON_ERROR_STOP on
SELECT NOT EXISTS (SELECT FROM pg_available_extensions WHERE name = 'vector') AS absent \gset
\if :absent
\echo 1..0 # SKIP pgvector is not installed
\quit
\endif

CREATE EXTENSION pgtap;
SELECT plan(19);

SELECT lives_ok('CREATE EXTENSION vector; CREATE EXTENSION hnswf', 'installs after pgvector');
DROP EXTENSION vector;
SELECT lives_ok('CREATE EXTENSION vector', 'pgvector installs after us');

CREATE DOMAIN triple AS vector(3);
CREATE TABLE docs (v vector(3), h halfvec(3), d triple);
INSERT INTO docs VALUES ('[3,4,0]', '[3,4,0]', '[3,4,0]');
SELECT is(ARRAY[v <-> '[0,0,0]', '[0,0,0]' <-> h, d <-> '[0,0,0]', v <=> '[6,8,0]',
                h <#> '[1,1,1]', l2_distance(v, '[0,0,0]')],
          '{5,5,5,0,-7,5}', 'untyped literals still resolve to pgvector''s types')
FROM docs;

SELECT is_empty($$
  SELECT a, b
  FROM (SELECT generate_series(1, 40) UNION ALL SELECT 1536) lengths(n),
       unnest('{0,1e-30,1,1e30}'::float8[]) size,
       LATERAL (SELECT array_agg((size * (1 + sin(i)))::real), array_agg((size * (1 + cos(i)))::real)
                FROM generate_series(1, n) i) pair(a, b),
       LATERAL (VALUES (a <-> b, a::vector <-> b::vector),
                       (a <=> b, a::vector <=> b::vector),
                       (a <#> b, a::vector <#> b::vector),
                       (a <+> b, a::vector <+> b::vector)) results(ours, theirs)
  WHERE ours <> theirs AND NOT abs(ours - theirs) < 1e-5 * (1 + least(abs(ours), abs(theirs)))
$$, 'the real[] operators return what pgvector''s do');

CREATE FUNCTION hint_of(statement text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
  hint text;
BEGIN
  EXECUTE statement;
  RETURN NULL;
EXCEPTION WHEN undefined_object THEN
  GET STACKED DIAGNOSTICS hint = PG_EXCEPTION_HINT;
  RETURN hint;
END $$;
SELECT matches(hint_of(format('CREATE INDEX ON docs USING hnswf (%I)', name)),
               'CREATE EXTENSION hnswf_vector', 'the hint names hnswf_vector, column ' || name)
FROM unnest('{v,h,d}'::text[]) name;

CREATE SCHEMA elsewhere;
ALTER EXTENSION vector SET SCHEMA elsewhere;
SELECT lives_ok('CREATE EXTENSION hnswf_vector', 'pgvector may be off the search path');
SELECT is(count(*) FILTER (WHERE amvalidate(c.oid)), 14::bigint, 'its classes are valid')
FROM pg_opclass c JOIN pg_am am ON am.oid = opcmethod
WHERE amname = 'hnswf' AND opcname ~ '^(vector|halfvec|bit|sparsevec)_';
SELECT lives_ok(format('CREATE INDEX ON docs USING hnswf (%I)', name),
                'a default class takes column ' || name)
FROM unnest('{v,h,d}'::text[]) name;

CREATE TABLE unsized (v elsewhere.vector);
CREATE INDEX unsized_index ON unsized USING hnswf (v vector_cosine_ops);
INSERT INTO unsized VALUES ('[1,2]');
SELECT throws_ok($$INSERT INTO unsized VALUES ('[1,2,3]')$$, '22000',
                 'index "unsized_index" expects 2 dimensions, not 3');

-- pgvector's own index, which finds few of a rare kind.
SET search_path = public, elsewhere;
CREATE TABLE moving AS
SELECT i AS id, i % 40 AS kind, ARRAY[sin(i), cos(i * 3), sin(i * 7)]::vector(3) AS v
FROM generate_series(1, 2000) i;
CREATE INDEX ON moving USING hnsw (v vector_l2_ops);
ANALYZE moving;
SET enable_sort = off;
\set rare 'SELECT id FROM moving WHERE kind = 7 ORDER BY v <-> ''[0,0,0]'' LIMIT 20'
SELECT cmp_ok(recall, '<', 0.5::float8, 'another index is not its own reference') FROM hnswf_recall(:'rare');
CREATE INDEX ON moving USING hnswf (v);
SELECT is(count(*), 20::bigint, 'and is not chosen beside ours') FROM (:rare) found;

-- The functions behind the operators.  inner_product() is the negative of <#>.
CREATE INDEX moving_ip ON moving USING hnswf (v vector_ip_ops);
CREATE INDEX moving_cosine ON moving USING hnswf (v vector_cosine_ops);
SET hnswf.target_recall = 1;
CREATE FUNCTION first_by(key text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
  ids int[];
BEGIN
  EXECUTE format('SELECT ARRAY(SELECT id FROM moving ORDER BY %s LIMIT 5)', key) INTO ids;
  RETURN format('%s by %s', ids, (SELECT index FROM hnswf_last_scan()));
END $$;
SELECT is(first_by(function_form), first_by(operator_form), function_form) FROM (VALUES
  ('inner_product(v, ''[1,2,3]'') DESC', 'v <#> ''[1,2,3]'''),
  ('1 - cosine_distance(''[1,2,3]'', v) DESC', 'v <=> ''[1,2,3]'''),
  ('l2_distance(v, ''[1,2,3]'')', 'v <-> ''[1,2,3]''')) AS forms (function_form, operator_form);
SELECT is(count(*), (SELECT count(*) FROM moving WHERE abs(inner_product(v, '[1,2,3]') + 9) > 14),
          'a least inner product')
FROM moving WHERE inner_product(v, '[1,2,3]') > 5;

SELECT * FROM finish();
