-- Derived conditions under row security, and the errors that they must not add.
\ir ../lib/filter.sql
BEGIN;
SELECT no_plan();

CREATE TABLE docs AS
SELECT id, point_of(id) AS embedding, pick(id, 1, 20) AS tenant, pick(id, 2, 100) = 0 AS shared,
  pick(id, 3, 50)::numeric AS price, ARRAY[pick(id, 4, 50)] AS tags,
  jsonb_build_object('k', pick(id, 5, 50),
                     'secret', CASE pick(id, 1, 20) WHEN 3 THEN '1' ELSE 'classified' END) AS meta
FROM generate_series(1, 4000) id;
CREATE INDEX docs_index ON docs USING hnswf (embedding, tenant, shared, price, tags, meta);
CREATE TABLE members AS SELECT 'ann' AS name, unnest('{3, 5, NULL}'::int[]) AS tenant
                        UNION ALL SELECT 'bob', 7;
ANALYZE docs, members;

CREATE ROLE hnswf_filter_reader;
GRANT SELECT ON docs, members TO hnswf_filter_reader;
ALTER TABLE docs ENABLE ROW LEVEL SECURITY;
CREATE POLICY visible ON docs USING (tenant = current_setting('app.tenant')::int);
SET app.tenant = 3;
SET app.name = 'ann';

-- Searches as the reader.  Only the owner may then see how many rows were read.
CREATE FUNCTION reader_filters(condition text, max_fetches int, description text DEFAULT NULL)
RETURNS SETOF text LANGUAGE plpgsql AS $$
DECLARE
  expected int[];
  found record;
BEGIN
  SET ROLE hnswf_filter_reader;
  expected := by_table('docs', condition);
  found := by_index('docs', condition);
  RESET ROLE;
  description := coalesce(description, condition);
  RETURN NEXT ok(found.ids = expected AND expected <> '{}' AND found.plan LIKE '%Order By%',
                 description || ': the rows');
  RETURN NEXT cmp_ok(last_fetches(), '<=', max_fetches, description || ': heap rows');
END $$;

-- None of these operators is leakproof.  The tenant has 200 rows.
SELECT reader_filters(condition, 40)
FROM unnest(ARRAY['price < 3', 'tags && ''{1, 2}''', '4 = ANY(tags)', 'meta @> ''{"k": 4}''',
                  'meta ->> ''k'' IN (''4'', ''5'')', 'meta @@ ''$.k == 4''',
                  'price = 1 OR tags @> ''{2}''']) condition;

-- These fail on any hidden row.
\set cast_secret '$$price < 3 AND (meta ->> ''secret'')::int = 1 OR tags && ''{1}''$$'
\set path_secret '$$jsonb_path_match(meta, ''$.k == $k && $.secret.double() == 1'', ''{"k": 4}'')$$'
SELECT reader_filters(condition, 40) FROM unnest(ARRAY[:cast_secret, :path_secret]) condition;

-- Behind a policy that the index cannot test, they must stay on the heap.
ALTER POLICY visible ON docs USING (tenant + 0 = 3);
SELECT reader_filters(condition, 4000) FROM unnest(ARRAY[:cast_secret, :path_secret]) condition;

ALTER POLICY visible ON docs USING (shared OR tenant = current_setting('app.tenant')::int);
SELECT reader_filters('true', 300, 'a policy with OR');

ALTER POLICY visible ON docs
  USING (tenant IN (SELECT tenant FROM members WHERE name = (SELECT current_setting('app.name'))));
SELECT reader_filters('true', 500, 'a policy with IN');

ALTER POLICY visible ON docs
  USING (EXISTS (SELECT FROM members m WHERE m.tenant = docs.tenant AND name = current_setting('app.name')));
SELECT reader_filters('true', 500, 'a policy with EXISTS');

SET ROLE hnswf_filter_reader;
SELECT is((SELECT min(embedding <-> point_of(0)) FROM docs),
          (SELECT min((embedding <-> point_of(0)) + 0) FROM docs), 'min() under such a policy');
RESET ROLE;

-- One run of the subquery serves every partition, and each rescan.
CREATE TABLE parts (LIKE docs) PARTITION BY HASH (id);
CREATE TABLE part0 PARTITION OF parts FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE part1 PARTITION OF parts FOR VALUES WITH (MODULUS 2, REMAINDER 1);
INSERT INTO parts TABLE docs;
CREATE INDEX ON parts USING hnswf (embedding, tenant);
ANALYZE parts;
GRANT SELECT ON parts TO hnswf_filter_reader;
ALTER TABLE parts ENABLE ROW LEVEL SECURITY;
CREATE POLICY visible ON parts USING (tenant IN (SELECT tenant FROM members WHERE name = 'ann'));
SET ROLE hnswf_filter_reader;
SELECT ok(ids = by_table('parts', 'true') AND regexp_count(plan, 'Subplan Name: "Keys of') = 1, 'partitions')
FROM by_index('parts', 'true');
RESET ROLE;

SET enable_seqscan = off;
SET enable_sort = off;
SELECT is(ARRAY(SELECT id FROM docs WHERE tenant IN (SELECT tenant + n FROM members) OR shared
                ORDER BY embedding <-> point_of(0)),
          by_table('docs', format('tenant - %s IN (3, 5, 7) OR shared', n)), 'a subquery that changes')
FROM generate_series(1, 2) n;
SELECT cmp_ok(last_fetches(), '<', 800, 'is tested in the index');
RESET enable_seqscan;
RESET enable_sort;

ALTER POLICY visible ON docs USING (tenant NOT IN (SELECT tenant FROM members WHERE name = 'bob'));
SELECT reader_filters('true', 4000, 'a policy with NOT IN');

-- Run twice, this subquery would give two different tenants.
CREATE SEQUENCE turn;
GRANT USAGE ON turn TO hnswf_filter_reader;
ALTER POLICY visible ON docs USING (tenant IN (SELECT nextval('turn')));
SET ROLE hnswf_filter_reader;
SELECT ids AS found FROM by_index('docs', 'true') \gset
RESET ROLE;
SELECT is(:'found', by_table('docs', 'tenant = 1'), 'a volatile subquery runs once');

-- No row reaches the failing arm.
SELECT filters('docs', 'tenant >= 0 OR tenant = 1 / $1', NULL, '0');
SELECT filters('docs', 'tenant >= 0 OR tenant = (SELECT 1 / $1)', NULL, '0');
SELECT filters('docs', 'tenant >= 0 OR tenant IN (SELECT 1 / $1 FROM members)', NULL, '0');
SELECT filters('docs', 'tenant >= 0 OR 1 / $1 = 1', NULL, '0');
SELECT filters('docs', 'tenant >= 0 OR meta ->> (1 / $1)::text = ''x''', NULL, '0');
SELECT filters('docs', 'tenant >= 0 OR jsonb_exists(meta, current_setting(''app.unset''))', NULL);
SELECT filters('docs', '(tenant < 0 AND price = 1 / $1) OR shared', 0, '0');

-- An arm that no row affects guards the next, and so that one can be used.
SELECT filters('docs', '$1 = 0 OR tenant = 6 / $1', 0, '0');
SELECT filters('docs', '$1 = 0 OR tenant = 6 / $1', 0, '2');
SELECT filters('docs', '($1 <> 0 AND tenant = 6 / $1) OR shared', 0, '0');

-- A volatile value is not the same for every row.
ALTER SEQUENCE turn RESTART;
SELECT is(cardinality(ids), 4000, 'a volatile value is evaluated for each row')
FROM by_index('docs', 'tenant = least(nextval(''turn''), 0) - 1 OR tenant >= 0');
SELECT is(currval('turn'), 4000::bigint, 'and only then');

-- Where new functions are private, a reader needs only those that it names.
DROP EXTENSION hnswf CASCADE;
ALTER DEFAULT PRIVILEGES REVOKE EXECUTE ON FUNCTIONS FROM PUBLIC;
CREATE EXTENSION hnswf;
GRANT EXECUTE ON FUNCTION hnswf_l2_distance TO hnswf_filter_reader;
CREATE INDEX ON docs USING hnswf (embedding, tenant, shared);
ALTER POLICY visible ON docs USING (shared OR tenant = 3);
SET ROLE hnswf_filter_reader;
SELECT ok(ids = by_table('docs', 'true') AND plan LIKE '%Tested in Index%', 'private functions')
FROM by_index('docs', 'true');
RESET ROLE;

SELECT * FROM finish();
ROLLBACK;
