-- Tables for a release to index, and the checks that a later library must pass
-- on them.  Comes after fixture.sql.

SET client_min_messages = warning;
SET max_parallel_maintenance_workers = 0;

-- A table's columns are expressions on new_items(), and on n: a number from 1 to
-- 10, or NULL.
CREATE TABLE cases (name text PRIMARY KEY, columns text);
CREATE TABLE conditions (name text, condition text, in_index boolean);

CREATE FUNCTION rows_sql(tab text, first int, last int) RETURNS text LANGUAGE sql
RETURN (SELECT format('SELECT id, tenant, tags, %s
                       FROM (SELECT *, nullif(id %% 11, 0) AS n FROM new_items(%s, %s, 24)) source',
                      columns, first, last)
        FROM cases WHERE name = tab);

CREATE PROCEDURE add_rows(tab text, first int, last int) LANGUAGE plpgsql AS $$
BEGIN
  EXECUTE format('INSERT INTO %I %s', tab, rows_sql(tab, first, last));
END $$;

-- The index is built on some rows, and then takes others by insertion.
CREATE PROCEDURE add_case(tab text, built int DEFAULT 500, inserted int DEFAULT 200,
                          columns text DEFAULT 'embedding', keys text DEFAULT 'embedding',
                          options text DEFAULT 'm = 8')
LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO cases VALUES (tab, columns);
  EXECUTE format('CREATE TABLE %I WITH (vacuum_index_cleanup = on) AS %s', tab, rows_sql(tab, 1, built));
  EXECUTE format('CREATE INDEX %I ON %I USING hnswf (%s, tenant, tags) WITH (seed = 1, %s)',
                 tab || '_index', tab, keys, options);
  CALL add_rows(tab, built + 1, built + inserted);
END $$;

-- Each vector type and metric at these bits, with NULL and zero vectors.
CREATE PROCEDURE add_vector_cases(prefix text, bits int) LANGUAGE plpgsql AS $$
DECLARE
  class record;
BEGIN
  FOR class IN
    SELECT opcname, opcintype::regtype AS type FROM pg_opclass JOIN pg_am ON pg_am.oid = opcmethod
    WHERE amname = 'hnswf' AND opcname ~ '^(real|vector|halfvec)_(l2|cosine|ip)_ops$'
  LOOP
    CALL add_case(format('%s_%s_%s', prefix, class.opcname, bits),
      columns => format('CASE WHEN id %% 301 = 0 THEN array_fill(0::real, ''{24}'')
                         ELSE embedding END::%s AS embedding', class.type),
      keys => 'embedding ' || class.opcname, options => 'm = 8, bits = ' || bits);
  END LOOP;
END $$;

-- A column's value is an expression of n.  Its tests are conditions on the column
-- (%1$s), and on the value for n = 2 (%2$s), that a minority of the rows meet.
CREATE TABLE key_kinds (tab text, name text, value text, tests text[]);

CREATE PROCEDURE add_key_case(name text, in_index boolean DEFAULT true) LANGUAGE plpgsql AS $$
DECLARE
  columns text;
  keys text;
BEGIN
  SELECT string_agg(format('CASE WHEN n > 0 THEN %s END AS %I', value, kind.name), ', '),
         string_agg(quote_ident(kind.name), ', ')
  INTO columns, keys FROM key_kinds kind WHERE tab = add_key_case.name;
  CALL add_case(name, columns => 'embedding, ' || columns, keys => 'embedding, ' || keys);
  INSERT INTO conditions
  SELECT tab, format(test, quote_ident(kind.name), '(' || regexp_replace(value, '\mn\M', '2', 'g') || ')'),
         in_index
  FROM key_kinds kind, unnest(tests || '%s IS NULL'::text) test WHERE tab = add_key_case.name;
END $$;

CREATE EXTENSION citext;
CREATE TYPE colour AS ENUM ('red', 'green', 'blue');
CREATE TYPE pair AS (a int, b int);
CREATE DOMAIN positive AS int CHECK (VALUE > 0);

INSERT INTO key_kinds
SELECT 'ordered_keys', name, value, ARRAY['%s = %s', '%s <= %s'] FROM (VALUES
  ('boolean', 'n > 2'),
  ('smallint', '(n - 5)::smallint'),
  ('integer', 'n * 100000 - 500000'),
  ('bigint', '(n - 5) * 10000000000'),
  ('real', '((n - 5) / 3.0)::real'),
  ('float8', '((n - 5) / 3.0)::float8'),
  ('money', 'n::money'),
  ('date', $$date '1999-12-27' + n$$),
  ('time', $$time '01:00' + n * interval '1 minute'$$),
  ('timestamp', $$timestamp '1999-12-27' + n * interval '1 day'$$),
  ('timestamptz', 'to_timestamp(n * 1e8)'),
  ('numeric', '(n - 5) / 3.0'),
  ('interval', 'make_interval(months => n, secs => n)'),
  ('domain', 'n::positive')) AS kinds (name, value)
UNION ALL
SELECT 'hashed_keys', name, value, ARRAY['%s = %s'] FROM (VALUES
  ('enum', '(enum_range(NULL::colour))[least(n, 3)]'),
  ('text', $$'text ' || n$$),
  ('long_text', $$repeat('long ', 10) || n$$),
  ('varchar', 'n::varchar(5)'),
  ('char', 'n::char(5)'),
  ('name', 'n::text::name'),
  ('uuid', 'md5(n::text)::uuid'),
  ('bytea', 'int4send(n)'),
  ('inet', $$inet '192.0.2.0' + n$$),
  ('citext', $$('Text ' || n)::citext$$),
  ('range', 'int4range(n, n + 5)'),
  ('multirange', 'nummultirange(numrange(n, n + 5))')) AS kinds (name, value)
UNION ALL
SELECT 'signature_keys', name, value, tests::text[] FROM (VALUES
  ('integers', 'ARRAY[n, n + 100]', '{%s @> %s, %s && %s, %s <@ %s}'),
  ('texts', $$ARRAY['text ' || n]$$, '{%s @> %s, %s = %s}'),
  ('enums', 'ARRAY[(enum_range(NULL::colour))[least(n, 3)]]', '{%s @> %s}'),
  ('ranges', 'ARRAY[int4range(n, n + 5)]', '{%s @> %s}'),
  ('jsonb', $$jsonb_build_object('k' || n, ARRAY[n], 'nested', jsonb_build_object('v', 'v' || n))$$,
   $${%s @> %s, %s ? 'k2', %s -> 'nested' ->> 'v' = 'v2'}$$),
  ('tsvector', $$('common word' || n)::tsvector$$, $${%s @@ 'word2 & common'::tsquery}$$))
  AS kinds (name, value, tests)
UNION ALL
SELECT 'opaque_keys', name, value, '{}' FROM (VALUES
  ('point', 'point(n, n)'),
  ('points', 'ARRAY[point(n, n)]'),
  ('json', 'to_json(n)'),
  ('pairs', 'ARRAY[(n, n)::pair]')) AS kinds (name, value);

-- A filter that is tested in the index spares most of the heap.
CREATE FUNCTION check_condition(tab regclass, condition text, in_index boolean) RETURNS text
LANGUAGE plpgsql AS $$
BEGIN
  PERFORM check_query(condition, vec(-1, 24), tab);
  ASSERT cardinality(scan_index(tab, condition, vec(-1, 24), NULL, 'auto')) > 0,
    condition || ': no row matches';
  ASSERT NOT in_index OR (SELECT heap_fetches < live_rows / 2
                          FROM hnswf_last_scan() scan, hnswf_info(scan.index)),
    condition || ': not tested in the index';
  RETURN 'ok';
END $$;

CREATE FUNCTION check_case(tab text) RETURNS text LANGUAGE sql AS $$
  SELECT check_condition(tab::regclass, condition, in_index) FROM conditions WHERE name = tab;
  SELECT check_index(tab::regclass);
$$;
