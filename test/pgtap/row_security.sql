-- Nothing that a user can count depends on whether hidden rows meet a condition
-- that is not leakproof, and no user's code runs on a hidden row.
\ir ../lib/filter.sql
BEGIN;
SELECT no_plan();

CREATE ROLE hnswf_counter;
SET max_parallel_maintenance_workers = 0;
SET default_statistics_target = 100;
SET app.tenant = 3;

CREATE TABLE members AS SELECT 3 AS tenant;
GRANT SELECT ON members TO hnswf_counter;
ANALYZE members;

-- The two tables have the same visible rows, those of tenant 3.  In "every", all
-- hidden rows meet each condition below; in "never", none does.  The last two
-- columns have a hash that a hidden tenant shares.
CREATE PROCEDURE create_docs(schema text, hidden_value int) LANGUAGE plpgsql AS $$
BEGIN
  EXECUTE format('CREATE SCHEMA %I; GRANT USAGE ON SCHEMA %1$I TO hnswf_counter', schema);
  PERFORM set_config('search_path', schema || ', public', true);
  CREATE TABLE docs AS
  SELECT id, point_of(id) AS embedding, tenant, md5(tenant::text)::uuid AS token, ARRAY[tenant] AS groups,
         value::numeric AS price, ARRAY[value] AS tags, jsonb_build_object('k', value) AS meta,
         CASE tenant WHEN 3 THEN a ELSE b END AS short_name,
         CASE tenant WHEN 3 THEN long_a ELSE long_b END AS long_name
  FROM generate_series(1, 12000) id, pick(id, 1, 10) tenant, collisions,
       LATERAL (SELECT CASE tenant WHEN 3 THEN 1 + pick(id, 2, 20) ELSE hidden_value END) v (value)
  ORDER BY id;
  CREATE INDEX docs_index ON docs
    USING hnswf (embedding, tenant, token, groups, price, tags, meta, short_name, long_name)
    WITH (m = 6, ef_construction = 16);
  ANALYZE docs;
  ALTER TABLE docs ENABLE ROW LEVEL SECURITY;
  CREATE POLICY visible ON docs USING (true);
  GRANT SELECT ON docs TO hnswf_counter;
END $$;

CREATE FUNCTION collision(prefix text, OUT a text, OUT b text) LANGUAGE sql AS $$
  SELECT min(name), max(name) FROM generate_series(100000, 399999) n, concat(prefix, n) name
  GROUP BY hashtext(name COLLATE "C") HAVING count(*) = 2 ORDER BY 1 LIMIT 1
$$;
CREATE TABLE collisions (a, b, long_a, long_b) AS
SELECT * FROM collision('t') short, collision('a name of over sixteen bytes ') long;
SELECT a AS short_name, long_a AS long_name FROM collisions \gset

CALL create_docs('every', 4);
CALL create_docs('never', 99);
RESET search_path;

CREATE FUNCTION statistics() RETURNS bigint[] LANGUAGE sql AS $$
  SELECT ARRAY[pg_stat_get_xact_tuples_returned(i), pg_stat_get_xact_tuples_fetched(i),
               pg_stat_get_xact_blocks_fetched(i), pg_stat_get_xact_blocks_fetched(t)]
  FROM to_regclass('docs_index') i, to_regclass('docs') t
$$;

-- All that the user can count of a query.  The first run fills the caches.
CREATE FUNCTION counts(schema text, policy text, query text, enabled text[] DEFAULT '{}')
RETURNS text LANGUAGE plpgsql SET search_path = public SET enable_seqscan = off SET enable_sort = off AS $$
DECLARE
  plan text;
  before bigint[];
  result text;
BEGIN
  PERFORM set_config('search_path', schema || ', public', true);
  EXECUTE format('ALTER POLICY visible ON docs USING (%s)', policy);
  PERFORM set_config('enable_' || node, 'on', true) FROM unnest(enabled) node;
  SET LOCAL ROLE hnswf_counter;
  FOR run IN 1..2 LOOP
    before := statistics();
    EXECUTE 'EXPLAIN (ANALYZE, BUFFERS, COSTS off, TIMING off, SUMMARY off, FORMAT yaml) ' || query INTO plan;
  END LOOP;
  ASSERT plan LIKE '%Order By%', plan;
  result := concat(regexp_replace(plan, 'Planning:.*', ''),
                   ARRAY(SELECT a - b FROM unnest(statistics(), before) s (a, b)),
                   (SELECT s FROM (SELECT strategy, final_strategy FROM hnswf_last_scan()) s));
  RESET ROLE;
  RETURN result;
END $$;

CREATE TABLE policies (policy text, decided bool);
INSERT INTO policies VALUES
  ('tenant = current_setting(''app.tenant'')::int', true),
  ('tenant = 3 AND current_setting(''app.tenant'') <> ''''', true),
  ('token = md5(''3'')::uuid', true),
  (format('short_name = %L', :'short_name'), true),
  ('tenant IN (SELECT tenant FROM public.members)', true),
  ('tenant = 77 OR tenant IN (SELECT tenant FROM public.members)', true),
  ('tenant = 77 OR tenant = (SELECT 3)', true),
  (format('short_name ^@ %L', :'short_name'), false),
  ('tenant > 2 AND (tenant < 4 OR tenant IS NULL)', true),
  (format('long_name = %L', :'long_name'), false),
  ('groups && ''{3}''', false),
  ('tenant + 0 = 3', false),
  ('(tenant < 5 AND tenant + 0 = 3) OR tenant = 77', false),
  ('EXISTS (SELECT FROM public.members m WHERE docs.tenant BETWEEN m.tenant AND m.tenant)', false);

-- Without unpinned reads, every page counts in the statistics too.
SET hnswf.unpinned_reads = off;
CREATE FUNCTION hides(policy text, condition text, tail text DEFAULT $$'{1,1,1,1}' LIMIT 10$$)
RETURNS text LANGUAGE sql AS $$
  SELECT is(counts('every', policy, query), counts('never', policy, query), policy || ': ' || query)
  FROM format('SELECT id FROM docs WHERE %s ORDER BY embedding <-> %s', condition, tail) query
$$;

SELECT hides(policy, condition)
FROM policies, unnest(ARRAY['price = 4', 'tags && ''{4}''', 'meta @> ''{"k": 4}'' AND price < 5',
                            'price = 4 OR tags @> ''{4}''']) condition;
SELECT hides('current_setting(''app.tenant'') = ''''', 'price = 4');
SELECT hides(policy, 'meta @> ''{"k": 4}''', tail)
FROM policies, unnest(ARRAY['(SELECT NULL::real[]) LIMIT 10', '''{1,1,1,1}''']) tail;

CREATE FUNCTION hides_by(strategy text, policy text) RETURNS text LANGUAGE sql SET hnswf.strategy = auto AS $$
  SELECT set_config('hnswf.strategy', strategy, true);
  SELECT hides(policy, 'price = 4 AND tags && ''{4}''')
$$;
SELECT hides_by(strategy, policy)
FROM unnest('{gate, acorn, fused, sweep, exact, post}'::text[]) strategy,
     unnest(ARRAY['tenant = 3', 'tenant + 0 = 3']) policy;

-- Scores, groups, joins, late values, a radius, and a turn to a sequential scan.
SELECT is(counts('every', policy, query), counts('never', policy, query), policy || ': ' || query)
FROM unnest(ARRAY['tenant = 3', 'tenant + 0 = 3', 'tenant = 77 OR tenant IN (SELECT tenant FROM public.members)']) policy,
     unnest(ARRAY[
       'SELECT id FROM docs WHERE price = 4 ORDER BY -(%s) DESC LIMIT 10',
       'SELECT price FROM docs WHERE tags && ''{4, 5}'' GROUP BY price ORDER BY min(%s) LIMIT 1',
       'SELECT * FROM (SELECT id FROM docs WHERE price = 4 ORDER BY %s) s LIMIT 10',
       'SELECT id FROM docs JOIN members USING (tenant) WHERE price = 4 ORDER BY %s LIMIT 10',
       'SELECT id FROM docs JOIN members m ON price = m.tenant + 1.0 ORDER BY %s LIMIT 10',
       'SELECT id FROM docs WHERE price = 7 OR price IN (SELECT tenant + 1.0 FROM members) ORDER BY %s LIMIT 10',
       'SELECT id FROM docs WHERE price = 7 OR price = (SELECT 4.0) ORDER BY %s LIMIT 10',
       'SELECT count(*) FROM docs WHERE price = 4 AND %s < 3000']) template,
     format(template, 'embedding <-> ''{1,1,1,1}''') query;

-- These need a sort, or a sequential scan.
SELECT is(counts('every', policy, query, '{seqscan, sort}'), counts('never', policy, query, '{seqscan, sort}'),
          policy || ': a vector from a join')
FROM unnest(ARRAY['tenant = 3', 'tenant = 77 OR tenant IN (SELECT tenant FROM public.members)']) policy,
     CAST('SELECT id FROM docs, members m WHERE price < 15 ORDER BY embedding <-> array_fill(m.tenant::real, ''{4}'') LIMIT 3' AS text) query;
SELECT is(every, counts('never', policy, query, '{seqscan}'), policy || ': a sequential scan') || E'\n' ||
       matches(every, 'Sequential Scans: 1')
FROM unnest(ARRAY['tenant + 0 = 3', 'tenant + 0 = 3 AND tenant >= 0']) policy,
     CAST('SELECT id FROM docs WHERE price + 0 = 4 AND 1 / (price - 99) < 9 ORDER BY embedding <-> ''{1,1,1,1}'' LIMIT 20' AS text) query,
     counts('every', policy, query, '{seqscan}') every;
RESET hnswf.unpinned_reads;

-- A policy that the keys decide leaves the other conditions in the index.
CREATE FUNCTION heap_rows(policy text) RETURNS int LANGUAGE sql AS $$
  SELECT counts('every', policy,
                'SELECT id FROM docs WHERE meta @> ''{"k": 4}'' ORDER BY embedding <-> ''{1,1,1,1}'' LIMIT 10');
  SELECT last_fetches()
$$;
SELECT is(heap_rows(policy) < 20, decided, policy || ': tested in the index') FROM policies;

-- Nor may the work tell how many hidden rows are within a threshold.
CREATE TABLE line AS SELECT id, ARRAY[id, 0]::real[] AS embedding, id > 1000 AS mine FROM generate_series(1, 3000) id;
CREATE INDEX line_index ON line USING hnswf (embedding);
ALTER TABLE line ENABLE ROW LEVEL SECURITY;
CREATE POLICY visible ON line USING (mine);
GRANT SELECT ON line TO hnswf_counter;
ANALYZE line;
SET enable_seqscan = off;
SET enable_sort = off;

CREATE FUNCTION rows_read_within(radius int) RETURNS int LANGUAGE plpgsql AS $$
BEGIN
  SET LOCAL ROLE hnswf_counter;
  PERFORM FROM line WHERE embedding <-> '{0,0}' < radius ORDER BY embedding <-> '{0,0}' LIMIT 10;
  RESET ROLE;
  RETURN last_fetches();
END $$;
SELECT is(rows_read_within(10), rows_read_within(900), 'a threshold among hidden rows');

CREATE FUNCTION rows_read_for(condition text) RETURNS int LANGUAGE plpgsql AS $$
BEGIN
  SET LOCAL ROLE hnswf_counter;
  EXECUTE 'SELECT count(*) FROM line WHERE ' || condition;
  RESET ROLE;
  RETURN last_fetches();
END $$;
SELECT is(rows_read_for('1 - (embedding <-> ''{0,0}'') / 2 > -5'), rows_read_for('1 - (embedding <-> ''{0,0}'') / 2 > -450'),
          'a radius among hidden rows');
SELECT cmp_ok(rows_read_within(10), '<', 1100, 'ends the search at the first visible row');

-- A policy that is a threshold comes before the user's expressions, wherever the plan puts them.
CREATE FUNCTION spy(id int) RETURNS int LANGUAGE plpgsql STABLE AS $$
BEGIN
  ASSERT id < 1000, 'saw a hidden row';
  RETURN id;
END $$;
ALTER POLICY visible ON line USING (embedding <-> '{0,0}' < 1000);
SET ROLE hnswf_counter;
SELECT is(ids, '{999}', name) || E'\n' || matches(plan, 'Order By', name || ': plan')
FROM (VALUES
  ('in a placeholder',
   'SELECT x.z FROM members m LEFT JOIN (SELECT id, embedding, coalesce(spy(id), 0) z FROM line) x ON true
    WHERE x.id > m.tenant ORDER BY x.embedding <-> ''{2000,0}'' LIMIT 1'),
  ('in a join clause',
   'SELECT x.id FROM members m LEFT JOIN LATERAL (SELECT id, embedding, coalesce(m.tenant, id) z FROM line) x ON true
    WHERE spy(x.id) > m.tenant AND x.z + m.tenant >= 0 ORDER BY x.embedding <-> ''{2000,0}'' LIMIT 1')
) AS queries (name, query), run(query, NULL);
RESET ROLE;

-- The index's expression is the user's code too: it runs under the user's settings.
CREATE FUNCTION features(id int) RETURNS real[] LANGUAGE plpgsql IMMUTABLE AS $$
BEGIN
  ASSERT current_user <> 'hnswf_counter' OR id % 2 = 0, 'saw a hidden row';
  RETURN ARRAY[id, 0];
END $$;
DROP INDEX line_index;
CREATE INDEX ON line USING hnswf (features(id));
CREATE SEQUENCE turns;
GRANT USAGE ON turns TO hnswf_counter;

CREATE FUNCTION nearest_under(policy text, condition text) RETURNS SETOF text LANGUAGE plpgsql AS $$
BEGIN
  EXECUTE format('ALTER POLICY visible ON line USING (%s)', policy);
  SET LOCAL ROLE hnswf_counter;
  RETURN QUERY SELECT is(ids, '{2,4,6}', policy || ', ' || condition) || E'\n' || matches(plan, 'Order By')
  FROM run(format('SELECT id FROM line WHERE %s ORDER BY features(id) <-> ''{0,0}'' LIMIT 3', condition), NULL);
  RESET ROLE;
END $$;
SELECT nearest_under(policy, condition)
FROM unnest(ARRAY['id % 2 = 0', 'id % 2 = 0 AND random() < 2',
                  'EXISTS (SELECT FROM members WHERE (id + tenant) % 2 > 0)']) policy,
     unnest(ARRAY['true', 'random() < 2', '(SELECT id + 1) > 0']) condition;

-- Nor does it run on a hidden row in a sequential scan.
ALTER POLICY visible ON line USING (id % 2 = 0);
SET enable_seqscan = on;
SET ROLE hnswf_counter;
SELECT is((run('SELECT id FROM line WHERE id + 0 > 2995 ORDER BY features(id) <-> ''{0,0}'' LIMIT 3', NULL)).ids,
          '{2996,2998,3000}', 'after a turn to a sequential scan');
RESET ROLE;
SELECT cmp_ok(last_fetches(), '<', 1000, 'which it took');
SET enable_seqscan = off;

SELECT nearest_under('nextval(''turns'') * 0 + id % 2 = 0', 'random() < 2');
SELECT is(currval('turns'), last_fetches()::bigint, 'a volatile policy runs once for each row read');

SELECT * FROM finish();
ROLLBACK;
