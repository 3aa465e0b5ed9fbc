-- The selectivity that a scan estimates from pg_statistic.
\ir ../lib/filter.sql
SELECT no_plan();

CREATE TABLE docs WITH (autovacuum_enabled = off) AS
SELECT id, point_of(id) AS embedding,
  CASE WHEN id % 2 = 0 THEN 0 ELSE pick(id, 1, 50) END AS tenant,
  pick(id, 2, 1000000) AS price,
  pick(id, 3, 1000000) / 100.0 AS amount,
  timestamptz '2024-01-01 00:00Z' + pick(id, 4, 10000) * interval '1 hour' AS created,
  nullif('kind' || pick(id, 5, 10), 'kind0') AS kind,
  md5(id::text) AS name,
  id % 5 = 0 AS starred,
  ARRAY[pick(id, 6, 10), 10 + pick(id, 7, 100), 1000 + id] AS tags,
  jsonb_build_object('k', pick(id, 8, 4), 'n', pick(id, 9, 20), 'r', md5(id::text), 'a', md5(id::text)) AS meta,
  to_tsvector('simple', format('a%s b%s', pick(id, 10, 10), pick(id, 11, 100))) AS words
FROM generate_series(1, 5000) id;
CREATE INDEX ON docs USING hnswf (embedding, tenant, price, amount, created, kind, name, starred, tags, meta,
  words, (price % 8));

CREATE FUNCTION estimate(condition text) RETURNS float8 LANGUAGE plpgsql SET enable_seqscan = off AS $$
BEGIN
  EXECUTE format('SELECT FROM docs WHERE %s ORDER BY embedding <-> point_of(0) LIMIT 1', condition);
  RETURN (SELECT estimated_selectivity FROM hnswf_last_scan());
END $$;

SELECT cmp_ok(estimate('tenant = 0'), '<', 0.01::float8, 'without statistics, an equality is taken to be rare');
ANALYZE docs;

SELECT ok(estimate BETWEEN actual / factor AND actual * factor,
          format('%s: estimated %s, actually %s', condition, round(estimate::numeric, 4), round(actual, 4)))
FROM (VALUES ('tenant = 0', 1.05), ('tenant = 7', 1.05), ('tenant <> 0', 1.05), ('tenant IN (1, 2, 3)', 1.05),
             ('tenant NOT IN (0, 1)', 1.05), ('price < 250000', 1.1), ('price BETWEEN 500000 AND 510000', 1.5),
             ('amount > 9000', 1.1), ($$created < date '2024-03-01'$$, 1.1), ($$kind = 'kind3'$$, 1.05),
             ($$kind <> 'kind3'$$, 1.05), ('kind IS NULL', 1.05), ($$name = md5('1')$$, 1.05),
             ($$name <> 'x'$$, 1.05), ('starred', 1.05), ('NOT starred', 1.05), ('price % 8 = 1', 1.05),
             ('starred AND price < 500000', 1.2), ($$starred OR kind = 'kind3'$$, 1.2),
             ($$tags @> '{3}'$$, 1.1), ($$tags && '{20, 21}'$$, 1.1), ('tags IS NOT NULL', 1.05),
             ($$meta @> '{"k": 1}'$$, 1.5), ($$meta ? 'k'$$, 1.05),
             ($$words @@ 'a1'$$, 1.1), ($$words @@ 'a1 | b1'$$, 1.2)) AS cases (condition, factor),
  estimate(condition),
  LATERAL (SELECT cardinality(by_table('docs', condition)) / 5000.0) AS truth (actual);

UPDATE pg_statistic SET stanumbers1[1] = 0.125
WHERE starelid = 'docs'::regclass
  AND staattnum = (SELECT attnum FROM pg_attribute WHERE attrelid = starelid AND attname = 'tenant');
SELECT is(round(estimate('tenant = 0')::numeric, 3), 0.125, 'a change to pg_statistic alone is seen');

SELECT * FROM finish();
