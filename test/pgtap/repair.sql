-- VACUUM takes dead rows out of the graph.  A freed slot keeps its code and its
-- lists, so a graph that was not repaired still has a good recall until the slots
-- are reused.  What shows at once is that searches score rows that are gone.
\ir ../lib/recall.sql
SELECT no_plan();

CREATE TABLE docs WITH (autovacuum_enabled = off, vacuum_index_cleanup = on) AS
SELECT i AS id, topical(i) AS embedding, i % 20 AS topic, i / 20 % 2 AS tenant
FROM generate_series(1, 4000) i;
CREATE INDEX docs_index ON docs USING hnswf (embedding, tenant)
WITH (m = 8, link_columns = tenant, seed = 1);

-- Most queries lie among the deleted topics, and so does the entry point.
DELETE FROM docs WHERE topic <> 7;
VACUUM docs;

CREATE TABLE traversals AS
SELECT * FROM (VALUES ('true', 'gate'), ('tenant = 1', 'linked')) AS t (condition, strategy);

-- Twice the rows, since the descent may score a row again in each layer.
SELECT cmp_ok(max(distances), '<=', 2 * (SELECT count(*) FROM docs), strategy || ' scores no freed slots')
FROM traversals, scan_reports('docs', condition, strategy) GROUP BY strategy ORDER BY strategy;

CREATE FUNCTION graph_holds(label text) RETURNS SETOF text LANGUAGE sql AS $$
  SELECT never_falls_back('docs', condition, strategy, label) FROM traversals
  UNION ALL
  SELECT cmp_ok(mean_recall('docs', condition, 10, strategy, query_count => 100), '>=', 0.95::float8,
                format('%s: the recall of %s', label, strategy))
  FROM traversals
$$;

SELECT graph_holds('vacuumed');

INSERT INTO docs SELECT i, topical(i), i % 20, i / 20 % 2 FROM generate_series(4001, 5500) i;
SELECT graph_holds('slots reused');

SELECT * FROM finish();
