-- Random clauses over many types, with NULLs on both sides, give the rows that
-- a sequential scan gives.  For a longer run: psql -v seed=0.2 -v rounds=10000
\ir ../lib/filter.sql
\if :{?seed} \else \set seed 0.5 \endif
\if :{?rounds} \else \set rounds 500 \endif
SELECT plan(3);
SELECT setseed(:seed) \gset
SET timezone = 'Europe/Lisbon';

CREATE TYPE mood AS ENUM ('sad', 'fine', 'glad');

CREATE FUNCTION one_of(VARIADIC choices text[]) RETURNS text LANGUAGE sql
RETURN choices[1 + floor(random() * cardinality(choices))];

CREATE FUNCTION json_key() RETURNS text LANGUAGE sql RETURN one_of('a', 'b', '0', '1');

CREATE FUNCTION random_json(depth int) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
  RETURN CASE floor(random() * CASE depth WHEN 0 THEN 2 ELSE 6 END)
    WHEN 0 THEN one_of('1', '1.0', '10e-1', '0', '-0.0', '2', 'true', 'false', 'null')
    WHEN 1 THEN one_of('"a"', '"b"', '"1"', '"true"', '""', '[]', '{}')
    WHEN 2 THEN format('[%s, %s]', random_json(depth - 1), random_json(depth - 1))
    WHEN 3 THEN format('{"%s": %s}', json_key(), random_json(depth - 1))
    ELSE format('{"%s": %s, "%s": %s}', json_key(), random_json(depth - 1),
                json_key(), random_json(depth - 1)) END;
END $$;

-- The text of a value, or now and then NULL.
CREATE FUNCTION random_value(type text) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
  RETURN CASE
    WHEN random() < 0.08 THEN NULL
    WHEN type LIKE '%[]' THEN
      ARRAY(SELECT random_value(left(type, -2))
            FROM generate_series(1, one_of('0', '1', '1', '2', '3', '3', '30')::int))::text
    WHEN type = 'bool' THEN one_of('true', 'false')
    WHEN type LIKE 'int_' THEN one_of('-32768', '32767', (floor(random() * 60) - 30)::text, '0', '1')
    WHEN type IN ('float4', 'float8', 'numeric') THEN
      one_of('NaN', '-Infinity', '-0', '0', '0.1', '0.10000000000000001', '-2.5', '1e20', '3')
    WHEN type IN ('date', 'timestamp', 'timestamptz') THEN
      one_of('infinity', '2024-03-31 00:00', '2024-03-31 01:30', '2024-03-31 02:00',
             '2024-10-27 01:30', '2024-10-27 01:30+01', '1999-12-31 23:00')
    WHEN type IN ('text', 'varchar') THEN
      one_of('', 'a', 'b', '1', '1.0', 'true', '[]', repeat('long', 5), 'w' || floor(random() * 30))
    WHEN type = 'uuid' THEN md5(one_of('a', 'b', 'c'))
    WHEN type = 'mood' THEN one_of('sad', 'fine', 'glad')
    WHEN type = 'tsvector' THEN concat_ws(' ', one_of('a:1', 'ab:1', ''), one_of('b:2A', 'c:2', 'a:3'))
    WHEN type = 'tsquery' THEN
      format(one_of('%s', '%s & %s', '%s | %s', '%s <-> %s', '!(%s & %s)', '(%s | %s) <-> b'),
             one_of('a', 'a:*', '!a', 'b:A'), one_of('b', 'c', '!c'))
    WHEN type IN ('json', 'jsonb') THEN random_json(one_of('0', '1', '2', '3')::int) END;
END $$;

CREATE FUNCTION literal(type text) RETURNS text LANGUAGE sql
RETURN format('%L::%s', random_value(type), type);

CREATE FUNCTION random_path(start text) RETURNS text LANGUAGE sql
RETURN start || (SELECT string_agg(one_of(format('."%s"', json_key()), '.a', '.b', '[*]', '[0]', '.*', '.**',
                                          '.size()', '.type()', '', ' ? (@ == 1)', ' ? (@.a == "a")'), '')
                 FROM generate_series(1, one_of('1', '1', '2', '3')::int));

CREATE FUNCTION random_predicate(start text, depth int) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
  RETURN CASE floor(random() * CASE depth WHEN 0 THEN 3 ELSE 5 END)
    WHEN 0 THEN format('%s %s %s', random_path(start), one_of('==', '==', '!=', '<'),
                       one_of('1', '0', '"a"', '"1"', 'true', 'null', '"number"', '$.b', '"a".type()'))
    WHEN 1 THEN format('%s == %s', one_of('1.00', '"b"', 'false'), random_path(start))
    WHEN 2 THEN format('exists(%s)', random_path(start))
    WHEN 3 THEN format(one_of('!(%s)', '(%s) is unknown'), random_predicate(start, depth - 1))
    ELSE format('(%s %s %s)', random_predicate(start, depth - 1), one_of('&&', '||'),
                random_predicate(start, depth - 1)) END;
END $$;

CREATE FUNCTION json_clause() RETURNS text LANGUAGE plpgsql AS $$
DECLARE
  steps text := one_of('', '', format(' -> %L', json_key()), ' -> 0', ' -> -1',
                       format(' #> ''{%s, %s}''', json_key(), json_key()));
  part text := format(one_of('(jsonb%s)', '(json::jsonb%s)', '(json%s)::jsonb', '(jsonb[%2$L])'),
                      steps, json_key());
  mode text := one_of('', '', 'strict ');
BEGIN
  RETURN CASE floor(random() * 10)
    WHEN 0 THEN format('%s %s %s', part, one_of('=', '@>', '@>', '<@'), literal('jsonb'))
    WHEN 1 THEN format(one_of('%s ? %s', 'jsonb_exists(%s, %s)'), part, literal('text'))
    WHEN 2 THEN format('%s %s %s', part, one_of('?|', '?&'), literal('text[]'))
    WHEN 3 THEN format('%s IS %s NULL', part, one_of('', 'NOT'))
    WHEN 4 THEN format('%s @@ %L', part, mode || one_of(random_predicate('$', 2), random_path('$')))
    WHEN 5 THEN format('%s @? %L', part, mode || one_of(random_predicate('$', 0), random_path('$'),
                                                        format('%s ? (%s)', random_path('$'), random_predicate('@', 1))))
    WHEN 6 THEN format('jsonb_path_match(%s, %L, %L, true)', part, random_path('$') || ' == $v',
                       format('{"v": %s}', random_json(one_of('0', '0', '1')::int)))
    WHEN 7 THEN format('CASE WHEN jsonb_typeof(%s) = ''array''
                        THEN EXISTS (SELECT FROM jsonb_array_elements_text(%1$s) e WHERE e = %s) END',
                       part, one_of(literal('text'), format('ANY (%s)', literal('text[]'))))
    ELSE format('%s%s %s = %s', one_of('json', 'jsonb'), steps,
                one_of(format('->> %L', json_key()), '->> 1', '#>> ''{}''', format('#>> ''{%s}''', json_key())),
                one_of(literal('text'), format('ANY (%s)', literal('text[]')))) END;
END $$;

-- Each column is named after its type.
CREATE FUNCTION scalar_clause() RETURNS text LANGUAGE plpgsql AS $$
DECLARE
  family text[] := one_of('{bool}', '{int2, int4, int8}', '{float4, float8}', '{numeric}', '{uuid}', '{mood}',
                          '{date, timestamp, timestamptz}', '{text, varchar}');
  name text := quote_ident(one_of(VARIADIC family));
  type text := one_of(VARIADIC family);
  operator text := one_of('<', '<=', '=', '=', '>=', '>', '<>', '<>');
BEGIN
  RETURN CASE floor(random() * 6)
    WHEN 0 THEN format('%s %s %s', name, operator, literal(type))
    WHEN 1 THEN format('%s %s %s', literal(type), operator, name)
    WHEN 2 THEN format('%s %s %s (%s)', name, operator, one_of('ANY', 'ALL'), literal(type || '[]'))
    WHEN 3 THEN format('%s IS %s DISTINCT FROM %s', name, one_of('', 'NOT'), literal(type))
    WHEN 4 THEN format('%s %s IN (%s, %s)', name, one_of('', 'NOT'), literal(type), literal(type))
    ELSE one_of(name || ' IS NULL', 'bool', 'id % 3 = 0', '$1::bool', '(SELECT $1::bool)') END;
END $$;

CREATE FUNCTION random_clause(depth int) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
  element text := one_of('int4', 'varchar', 'numeric');
BEGIN
  RETURN '(' || CASE floor(random() * CASE depth WHEN 0 THEN 7 ELSE 17 END)
    WHEN 0 THEN format('%ss %s %s', element, one_of('&&', '@>', '<@', '='), literal(element || '[]'))
    WHEN 1 THEN one_of(format('%s %s (%ss)', literal(element), one_of('= ANY', '= ALL', '<> ANY'), element),
                       'tsvector @@ ' || literal('tsquery'))
    WHEN 2 THEN json_clause()
    WHEN 3 THEN json_clause()
    WHEN 4 THEN scalar_clause()
    WHEN 5 THEN scalar_clause()
    WHEN 6 THEN scalar_clause()
    WHEN 7 THEN 'NOT ' || random_clause(depth - 1)
    WHEN 8 THEN format('%s IS %s %s', random_clause(depth - 1), one_of('', 'NOT'), one_of('TRUE', 'FALSE', 'UNKNOWN'))
    WHEN 9 THEN format('CASE WHEN %s THEN %s WHEN %s THEN %s ELSE %s END', random_clause(depth - 1),
                       random_clause(0), random_clause(0), random_clause(0), one_of('NULL', random_clause(depth - 1)))
    ELSE format('%s %s %s', random_clause(depth - 1), one_of('AND', 'OR'), random_clause(depth - 1))
    END || ')';
END $$;

CREATE TABLE t (id int, embedding real[], bool bool, int2 int2, int4 int4, int8 int8, float4 float4,
  float8 float8, "numeric" numeric, date date, "timestamp" timestamp, timestamptz timestamptz, text text,
  "varchar" varchar, uuid uuid, mood mood, int4s int4[], varchars varchar[], numerics numeric[],
  tsvector tsvector, jsonb jsonb, "json" json);

CREATE PROCEDURE add_rows(first int, last int) LANGUAGE plpgsql AS $$
BEGIN
  EXECUTE format('INSERT INTO t SELECT id, point_of(id), %s FROM generate_series($1, $2) id',
                 (SELECT string_agg(format('random_value(%L)::%1$s', regexp_replace(attname, 's$', '[]')),
                                    ', ' ORDER BY attnum)
                  FROM pg_attribute WHERE attrelid = 't'::regclass AND attnum > 2))
    USING first, last;
END $$;

CALL add_rows(1, 300);
CREATE INDEX ON t USING hnswf (embedding, bool, int2, int4, int8, float4, float8, "numeric", date, "timestamp",
  timestamptz, text, "varchar", uuid, mood, int4s, varchars, numerics, tsvector, jsonb, ("json"::jsonb));
CALL add_rows(301, 400);
ANALYZE t;

CREATE TABLE trials AS
SELECT clause, fault('t', clause || ' AND ($1 OR true)', NULL, one_of('true', 'false', 'NULL')),
  last_fetches() AS heap_fetches
FROM (SELECT random_clause(n % 4) FROM generate_series(1, :rounds) n) AS clauses (clause);

SELECT is_empty('SELECT fault FROM trials WHERE fault IS NOT NULL', 'every answer is exact');
SELECT cmp_ok(count(*) FILTER (WHERE heap_fetches BETWEEN 1 AND 399) * 3, '>', count(*),
              'the keys rule out some rows, but not all, in over a third of the trials')
FROM trials;

-- Graph traversals test one key at a time, and sweeps whole planes.
CREATE FUNCTION rows_found(clause text, strategy text) RETURNS int LANGUAGE plpgsql
SET enable_seqscan = off SET hnswf.strategy = auto AS $$
BEGIN
  PERFORM set_config('hnswf.strategy', strategy, true);
  RETURN cardinality((run(format('SELECT id FROM t WHERE %s ORDER BY embedding <-> point_of(0) LIMIT 20', clause),
                          NULL)).ids);
END $$;

SELECT is_empty($$SELECT clause, strategy
                  FROM (SELECT clause FROM trials WHERE clause NOT LIKE '%$1%' LIMIT 60) AS some_trials,
                    unnest('{gate, acorn, sweep}'::text[]) strategy
                  WHERE rows_found(clause, strategy) <> cardinality(by_table('t', clause, k => 20))$$,
                'no approximate answer is short');

SELECT * FROM finish();
