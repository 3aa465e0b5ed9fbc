SET client_min_messages = warning;
CREATE EXTENSION IF NOT EXISTS hnswf;
RESET client_min_messages;

-- values; sums overflow as floats do
SELECT a, b, a <-> b AS l2, a <=> b AS cosine, a <#> b AS inner_product
FROM (VALUES ('{3,4}'::real[], '{3,4}'::real[]),
             ('{3,0}', '{0,4}'),
             ('{3,4}', '{-6,-8}'),
             ('{0,0}', '{3,4}'),
             ('[5:6]={3,4}', '{6,8}'),
             ('{3e38}', '{-3e38}'),
             ('{1}', NULL)) v(a, b);

-- every length of remainder, and the greatest length, against the definitions
SELECT count(*) AS lengths,
       count(*) FILTER (WHERE a <-> b = l2 AND a <#> b = -ab
                          AND abs((a <=> b) - (1 - ab / norms)) < 1e-12) AS agree
FROM (SELECT generate_series(1, 70) UNION ALL SELECT 16000) lengths(n),
     LATERAL (SELECT array_agg(x::real) AS a, array_agg(y::real) AS b,
                     sqrt(sum((x - y) ^ 2)) AS l2, sum(x * y) AS ab,
                     sqrt(sum(x * x) * sum(y * y)) AS norms
              FROM (SELECT (i * 7 % 11 - 5)::float8, (i * 5 % 13 - 6)::float8
                    FROM generate_series(1, n) i) elements(x, y)) sums;

-- What a statement raises, hint included.
CREATE FUNCTION pg_temp.failure(statement text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
  hint text;
BEGIN
  EXECUTE statement;
  RETURN 'none';
EXCEPTION WHEN OTHERS THEN
  GET STACKED DIAGNOSTICS hint = PG_EXCEPTION_HINT;
  RETURN concat_ws(E'\n', SQLSTATE || ' ' || SQLERRM, nullif(hint, ''));
END $$;

CREATE TEMP TABLE bad (name text, value real[]);
INSERT INTO bad VALUES
  ('empty', '{}'), ('infinity', '{1,Infinity}'), ('length', '{1,2,3}'),
  ('matrix', '{{1},{2}}'), ('minus infinity', '{-Infinity,1}'), ('nan', '{1,NaN}'),
  ('null', '{1,NULL}'), ('too long', array_fill(1, '{16001}'));

-- each operator gives the same error, on either side
SELECT DISTINCT name,
       replace(pg_temp.failure(format(form, value, operator)), '2 and 3', '3 and 2') AS failure
FROM bad, unnest('{<->,<=>,<#>}'::text[]) operator,
     unnest(ARRAY['SELECT %L::real[] %s ''{0,1}''', 'SELECT ''{0,1}'' %2$s %1$L::real[]']) form
ORDER BY name;

-- and so does an index, here on a domain
CREATE DOMAIN pg_temp.embedding AS real[];
CREATE TEMP TABLE points (id int, value pg_temp.embedding);
INSERT INTO points VALUES (1, '{3,4}');
CREATE INDEX points_index ON points USING hnswf (value);
SELECT name, pg_temp.failure(format('INSERT INTO points VALUES (2, %L)', value))
FROM bad ORDER BY name;
SELECT id, value <-> '{0,0}' AS distance FROM points;

-- a first column that is no vector
SELECT pg_temp.failure('CREATE INDEX wrong ON points USING hnswf (id, value)');
SELECT pg_temp.failure('CREATE INDEX wrong ON points USING hnswf ((value::float8[]))');

-- the operator classes
SELECT opcname, opcdefault, amvalidate(c.oid)
FROM pg_opclass c JOIN pg_am am ON am.oid = opcmethod
WHERE amname = 'hnswf' AND opcintype = 'real[]'::regtype ORDER BY opcname;
SELECT bool_and(amvalidate(c.oid))
FROM pg_opclass c JOIN pg_am am ON am.oid = opcmethod WHERE amname = 'hnswf';

BEGIN;
CREATE OPERATOR CLASS bad_1 FOR TYPE real[] USING hnswf AS
  OPERATOR 2 <-> FOR ORDER BY integer_ops;
CREATE OPERATOR CLASS bad_2 FOR TYPE real[] USING hnswf AS
  FUNCTION 1 hnswf_l2_distance(real[], real[]);
SELECT amvalidate(oid) FROM pg_opclass WHERE opcname = 'bad_1';
SELECT amvalidate(oid) FROM pg_opclass WHERE opcname = 'bad_2';
ROLLBACK;
