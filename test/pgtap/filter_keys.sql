-- Every comparison of every scalar type with the values at its edges.
\ir ../lib/filter.sql
SELECT no_plan();

CREATE TYPE mood AS ENUM ('sad', 'fine', 'glad');
ALTER TYPE mood ADD VALUE 'bored' BEFORE 'fine';
CREATE DOMAIN positive AS int CHECK (VALUE > 0);
CREATE DOMAIN label AS varchar(30);

-- Makes the table "t" of these values and a NULL, in column v.
CREATE PROCEDURE fill(type text, literals text[]) LANGUAGE plpgsql AS $$
BEGIN
  DROP TABLE IF EXISTS t;
  EXECUTE format('CREATE TABLE t (id int, embedding real[], v %s)', type);
  EXECUTE format('INSERT INTO t SELECT n, point_of(n::int), literal::%s
                  FROM unnest($1 || NULL::text) WITH ORDINALITY AS v (literal, n)', type)
    USING literals;
  CREATE INDEX ON t USING hnswf (embedding, v);
END $$;

-- The OR is never matched by core, so it tests the derived form.
CREATE FUNCTION faults(type text, literals text[], operators text[], slack int)
RETURNS text[] LANGUAGE sql
RETURN ARRAY(
  SELECT fault
  FROM unnest(literals) literal, unnest(operators) operator,
    fault('t', format(CASE pick(hashtext(literal || operator) / 4096, 0, 2)
                        WHEN 0 THEN 'v %s %L::%s' ELSE '%2$L::%3$s %1$s v OR v IS NULL' END,
                      operator, literal, type), slack)
  WHERE fault IS NOT NULL
  UNION ALL
  SELECT fault
  FROM unnest(operators) operator, unnest('{ANY, ALL}'::text[]) quantifier,
    (VALUES (literals[2:3]), (literals[2:2] || NULL::text), ('{}')) AS lists (list),
    fault('t', format('v %s %s (%L::%s[])', operator, quantifier, list, type),
          CASE WHEN operator <> '<>' OR quantifier = 'ALL' THEN slack END)
  WHERE fault IS NOT NULL);

CREATE TEMP TABLE samples (family text, type text, slack int, literals text[]);
INSERT INTO samples VALUES
  ('boolean', 'boolean', 0, '{true, false, true}'),
  ('integer', 'smallint', 2, '{-32768, 0, 7, -32767, -32766, 32767}'),
  ('integer', 'integer', 2, '{-2147483648, 0, 7, -2147483647, 32768, -1, 2147483647}'),
  ('integer', 'bigint', 2,
   '{-9223372036854775808, 0, 7, -9223372036854775807, 2147483648, 9223372036854775807}'),
  ('float', 'real', 0, '{-Infinity, -0, 0.1, 0, -1e-45, 0.5, 3e38, Infinity, NaN}'),
  ('float', 'float8', 0, '{-Infinity, -0, 0.1, -1e-300, 0.5, 1e300, Infinity, NaN}'),
  ('numeric', 'numeric', 2,
   '{-Infinity, 0.00, 1.50, -1e600, -1e601, -10, -9.99, -1e-600, 1e-600, 0.05, 0.5, 1.5, 10, 100,
     123456789012345, 1234567890123456, 1234567890123457, 1e600, Infinity, NaN}'),
  ('money', 'money', 0, '{-5, 0, 0.01, 1000}'),
  ('time', 'time', 0, '{00:00, 12:00, 12:00:00.000001, 24:00}'),
  ('interval', 'interval', 2,
   '{-178000000 years, 1 month, 24 hours, 30 days, 1 day, -1 second, 1 month -1 day,
     300000 years, 178000000 years}'),
  -- New York's clocks went forward on 10 March 2024, and back on 3 November.
  ('datetime', 'date', 1,
   '{-infinity, 2024-03-10, 2024-11-03, 4713-01-01 BC, 1999-12-31, 2000-01-01, 5000000-01-01, infinity}'),
  ('datetime', 'timestamp', 4,
   '{-infinity, 2024-03-10 02:30, 2024-11-03 01:30, 1999-12-31 12:00, 2024-03-10 00:00,
     2024-03-10 03:00, 2024-03-10 03:30, 294276-12-31 23:59, infinity}'),
  ('datetime', 'timestamptz', 1,
   '{-infinity, 2024-03-10 07:15Z, 2024-11-03 05:30Z, 2024-11-03 06:30Z, 2024-03-10 05:00Z,
     2000-01-01 05:00Z, 294276-12-31 23:59Z, infinity}'),
  ('text', 'text', 1, '{"", a, "a ", A, é, sixteen-bytes-ab, sixteen-bytes-ac, seventeen-bytes-a}'),
  ('text', 'varchar', 1, '{"", a, "a ", seventeen-bytes-a}'),
  ('text', 'name', 1, '{"", a, b, seventeen-bytes-a}'),
  ('bpchar', 'char(20)', 0, '{"", a, "a  ", " a", b}'),
  ('uuid', 'uuid', 1,
   '{00000000-0000-0000-0000-000000000000, 00000000-0000-0000-0000-000000000001,
     a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11, ffffffff-ffff-ffff-0000-000000000000,
     ffffffff-ffff-ffff-ffff-ffffffffffff}'),
  ('enum', 'mood', 0, '{sad, bored, fine, glad}'),
  ('positive', 'positive', 0, '{1, 2, 3}'),
  ('label', 'label', 0, '{a, b, c}'),
  ('bytea', 'bytea', 0, '{"", a, b}'),
  ('inet', 'inet', 0, '{10.0.0.1, 10.0.0.1/8, ::1}'),
  ('range', 'int4range', 0, '{empty, "[1,3)", "[1,2]", "(,)"}');

CREATE FUNCTION check_type(column_type samples) RETURNS SETOF text LANGUAGE plpgsql AS $$
DECLARE
  operators text[] := CASE
    WHEN column_type.family IN ('bytea', 'inet', 'range') THEN '{=}'
    WHEN column_type.family IN ('text', 'bpchar', 'uuid', 'enum', 'label') THEN '{=, <>}'
    ELSE '{<, <=, =, >=, >, <>}' END;
BEGIN
  CALL fill(column_type.type, column_type.literals);
  RETURN QUERY
    SELECT is(faults(type, literals, operators, column_type.slack), '{}',
              format('%s column, %s values', column_type.type, type))
    FROM samples WHERE family = column_type.family;
  RETURN NEXT filters('t', 'v IS NULL');
  RETURN NEXT filters('t', 'v IS NOT NULL');
END $$;

SET timezone = 'America/New_York';
SELECT check_type(samples) FROM samples;

-- Operators that the keys must not be trusted with.
CALL fill('mood', '{sad, bored, fine, glad}');
SELECT filters('t', $$v < 'fine'$$, NULL);
CALL fill('text', '{a, B, "a ", c}');
SELECT filters('t', $$v > 'B'$$, NULL);
SELECT filters('t', $$v::bpchar = 'a'$$, NULL);
SELECT filters('t', $$v::bpchar = 'a' OR v IS NULL$$, NULL);
CALL fill('oid', '{1, 4294967295}');
SELECT filters('t', 'v::int < 0', NULL);

CALL fill('text', '{a, A, b}');
SELECT filters('t', $$v = 'a' COLLATE "C"$$);

SELECT EXISTS (SELECT FROM pg_collation WHERE collname = 'und-x-icu') AS has_icu \gset
\if :has_icu
CREATE COLLATION caseless (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
SELECT filters('t', $$v = 'a' COLLATE caseless$$, NULL);
ALTER TABLE t ALTER v TYPE text COLLATE caseless;
SELECT filters('t', $$v = 'a'$$, NULL);
SELECT filters('t', $$v <> 'a' OR v IS NULL$$, NULL);
\else
SELECT skip('nondeterministic collations need ICU', 3);
\endif

-- A type that is installed later brings its own equality.
CREATE EXTENSION citext;
CALL fill('citext', '{a, A, b}');
SELECT filters('t', $$v IN ('a', 'c')$$);
SELECT filters('t', $$v::text = 'a'$$, NULL);

CALL fill('point', '{"(1,2)"}');
SELECT filters('t', 'v IS NULL');
CREATE TYPE pair AS (a int, b int);
CALL fill('pair', '{"(1,2)", "(,)", "(1,)"}');
SELECT filters('t', 'v IS NULL', NULL);
SELECT filters('t', 'v IS NOT NULL', NULL);

-- Values of any size.
CALL fill('text', ARRAY[repeat('x', 3000000), repeat('x', 2999999)]);
SELECT filters('t', $$v = repeat('x', 3000000)$$);
CALL fill('jsonb', ARRAY[repeat('{"a": [', 1000) || '1' || repeat(']}', 1000), '{"a": 1}']);
SELECT filters('t', $$v @> '{"a": 1}'$$, 1);

CREATE TABLE wide (embedding real[], v int[]);
SELECT throws_ok(format('CREATE INDEX ON wide USING hnswf (embedding %s) WITH (signature_bytes = 256)',
                        repeat(', v', 8)),
                 '54000', NULL, 'too many signatures');
SELECT throws_ok($$SELECT 'x'::hnswf_condition$$, '0A000', NULL, 'a query cannot make a condition');
SELECT filters('t', 'v ~? NULL', NULL);
SELECT filters('t', 'v ~? ANY (ARRAY[hnswf_bind(NULL, 1)])', NULL);

SELECT * FROM finish();
