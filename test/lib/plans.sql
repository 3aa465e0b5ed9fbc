-- A table, and assertions about plans and answers, for the planner's tests.

SET client_min_messages = warning;
CREATE EXTENSION IF NOT EXISTS pgtap;
CREATE EXTENSION IF NOT EXISTS hnswf;

-- The same vector for the same seed, on every version.
CREATE FUNCTION point_at(seed int, dimensions int DEFAULT 24) RETURNS real[]
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE AS $$
    SELECT array_agg((hashint8(seed * 100000::int8 + i) / 2147483648.0)::real)
    FROM generate_series(1, dimensions) AS i
$$;

-- The index holds "tenant", and no index holds "shelf".
CREATE TABLE items (id int PRIMARY KEY, tenant int, shelf int, v real[])
    WITH (autovacuum_enabled = off);
INSERT INTO items
SELECT i, i % 20, i % 37, point_at(i) FROM generate_series(1, 4000) AS i;
CREATE INDEX items_v ON items USING hnswf (v, tenant) WITH (m = 4, seed = 1);
ANALYZE items;

-- One line for each node, as "Limit" or "hnswf exact", from the top down, but
-- for InitPlans of a single node.
CREATE FUNCTION nodes(query text) RETURNS SETOF text LANGUAGE plpgsql AS $$
DECLARE
    plan jsonb;
BEGIN
    EXECUTE 'EXPLAIN (FORMAT JSON) ' || query INTO plan;
    RETURN QUERY
    SELECT concat_ws(' ', coalesce(node ->> 'Custom Plan Provider',
                                   node ->> 'Node Type'), node ->> 'Search')
    FROM jsonb_path_query(plan, 'strict $.** ? (exists (@."Node Type"))') AS node
    WHERE node ? 'Plans' OR node ->> 'Parent Relationship' IS DISTINCT FROM 'InitPlan';
END
$$;

CREATE FUNCTION shape(query text) RETURNS text LANGUAGE sql AS $$
    SELECT string_agg(node, ', ') FROM nodes(query) AS node
$$;

-- The rows in the order returned, as JSON objects.
CREATE FUNCTION answer(query text) RETURNS jsonb[] LANGUAGE plpgsql AS $$
DECLARE
    result jsonb[] := '{}';
    r record;
BEGIN
    FOR r IN EXECUTE query LOOP
        result := array_append(result, to_jsonb(r));
    END LOOP;
    RETURN result;
END
$$;

CREATE FUNCTION true_answer(query text) RETURNS jsonb[] LANGUAGE sql
SET enable_indexscan = off SET enable_seqscan = on SET enable_sort = on
AS 'SELECT answer(query)';

CREATE FUNCTION exact_answer(query text) RETURNS jsonb[] LANGUAGE sql
SET hnswf.target_recall = 1 AS 'SELECT answer(query)';

-- A choice that is the same on every version for the same seed and question.
CREATE FUNCTION pick(seed int, question text, VARIADIC choices text[]) RETURNS text
LANGUAGE sql AS $$
    SELECT choices[1 + abs(hashtext(question || seed) % cardinality(choices))]
$$;

-- So little effort that many rows are found late.
CREATE PROCEDURE search_badly() LANGUAGE sql AS $$
    SET hnswf.strategy = gate;
    SET hnswf.ef_search = 1;
$$;

CREATE FUNCTION is_sorted(rows jsonb[]) RETURNS boolean LANGUAGE sql AS $$
    SELECT array_agg(d ORDER BY n) IS NOT DISTINCT FROM array_agg(d ORDER BY d)
    FROM unnest(rows) WITH ORDINALITY AS u (r, n), CAST(r ->> 'd' AS float8) AS d
$$;

-- The query's searches are planned as exact, and its answer is the true one.
CREATE FUNCTION is_exact(query text, name text) RETURNS SETOF text
LANGUAGE sql AS $$
    SELECT matches(shape(query), '^(?!.*approximate).*hnswf exact', name || ': plan')
    UNION ALL
    SELECT is(answer(query), true_answer(query), name || ': answer')
$$;

-- "query || tail" searches approximately and keeps its promises.  The query
-- alone returns all the rows it may choose from.  The distance is named "d".
CREATE FUNCTION is_approximate(query text, tail text, name text)
RETURNS SETOF text LANGUAGE plpgsql AS $$
DECLARE
    whole text := query || ' ' || tail;
    got jsonb[] := answer(whole);
    truth jsonb[] := true_answer(whole);
BEGIN
    RETURN NEXT matches(shape(whole), 'Sort, Limit.*hnswf approximate', name || ': plan');
    RETURN NEXT is(cardinality(got), cardinality(truth), name || ': not short');
    RETURN NEXT ok(is_sorted(got), name || ': sorted');
    RETURN NEXT is_empty(
        format('SELECT unnest(%L::jsonb[]) EXCEPT ALL SELECT unnest(true_answer(%L))', got, query),
        name || ': only matches, each once');
    RETURN NEXT is(exact_answer(whole), truth, name || ': exact on request');
END
$$;
