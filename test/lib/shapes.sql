-- Tables and counts for the tests of what applications send.
\ir plans.sql
SET jit = off;
SET max_parallel_workers_per_gather = 0;

-- Five chunks to a document, and twenty documents to a workspace.
CREATE TABLE chunks (id int PRIMARY KEY, doc int, tenant int, shelf int, path text, v real[])
    WITH (autovacuum_enabled = off);
INSERT INTO chunks
SELECT i, i / 5, i % 100, i % 37, format('/%s/%s', i % 200, i % 7), point_at(i, 8)
FROM generate_series(0, 19999) AS i;
CREATE INDEX chunks_v ON chunks USING hnswf (v real_cosine_ops, doc, tenant, path)
    WITH (m = 6, ef_construction = 24, seed = 1);
CREATE TABLE documents (id int8 PRIMARY KEY, workspace int, slug varchar)
    WITH (autovacuum_enabled = off);
INSERT INTO documents SELECT i, i / 20, format('/%s/%s', i % 200, i % 7) FROM generate_series(0, 3999) AS i;
CREATE INDEX ON documents (workspace);

-- The same rows, and some at a NULL or NaN distance.
CREATE TABLE odd WITH (autovacuum_enabled = off) AS SELECT * FROM chunks WHERE id < 3000;
INSERT INTO odd
SELECT -i, 100 * i, i, i, NULL, CASE WHEN i % 3 > 0 THEN array_fill(0, '{8}') END
FROM generate_series(1, 9) AS i;
CREATE INDEX ON odd USING hnswf (v real_cosine_ops, doc, tenant) WITH (m = 6, ef_construction = 24, seed = 1);
ANALYZE chunks, documents, odd;

-- In a query, "@d" stands for the distance.
CREATE FUNCTION expand(query text) RETURNS text LANGUAGE sql
RETURN replace(query, '@d', format('(v <=> %L)', point_at(-1, 8)));

CREATE FUNCTION analyzed(query text) RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
    plan jsonb;
BEGIN
    EXECUTE 'EXPLAIN (ANALYZE, FORMAT JSON) ' || expand(query) INTO plan;
    RETURN plan;
END
$$;

-- The sum of a line of EXPLAIN ANALYZE over the query's searches; NULL if it has none.
CREATE FUNCTION counted(query text, line text DEFAULT 'Heap Fetches') RETURNS numeric LANGUAGE sql AS $$
    SELECT sum(coalesce((node ->> line)::numeric, 0))
    FROM jsonb_path_query(analyzed(query), 'strict $.** ? (exists (@.Search))') AS node
$$;

CREATE FUNCTION name_of(query text) RETURNS text LANGUAGE sql RETURN regexp_replace(query, '\s+', ' ', 'g');

CREATE FUNCTION is_right(query text) RETURNS text LANGUAGE sql
RETURN is(exact_answer(expand(query)), true_answer(expand(query)), name_of(query) || ': answer');

-- The query searches in that way, reads fewer heap rows than "most", is not
-- short, and gives the true answer on request.
CREATE FUNCTION is_served(query text, most int DEFAULT 100, search text DEFAULT 'approximate')
RETURNS SETOF text LANGUAGE plpgsql AS $$
BEGIN
    RETURN NEXT matches(shape(expand(query)), 'hnswf ' || search, name_of(query) || ': plan');
    RETURN NEXT cmp_ok(counted(query), '<', most::numeric, name_of(query) || ': heap rows');
    RETURN NEXT is(cardinality(answer(expand(query))), cardinality(true_answer(expand(query))), name_of(query) || ': not short');
    RETURN NEXT is_right(query);
END
$$;
