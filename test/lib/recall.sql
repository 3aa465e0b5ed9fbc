-- For the pgTAP tests of recall: the fixture, and vectors with some structure.
CREATE EXTENSION IF NOT EXISTS pgtap;
\ir fixture.sql

-- Workers link in no fixed order, and ANALYZE would sample at random.
SET max_parallel_maintenance_workers = 0;
SET default_statistics_target = 200;

-- A point near one of some topics, with a spread that differs by coordinate.
CREATE FUNCTION topical(seed bigint, topics int DEFAULT 20, dimensions int DEFAULT 24)
RETURNS real[] LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN ARRAY(SELECT ((hashint8((abs(seed) % topics + 1000000) * 20000 + i)
                      + hashint8(seed * 20000 + i) * 1.5 / sqrt(i)) / 2147483648::float8)::real
             FROM generate_series(1, dimensions) i);

CREATE TABLE queries AS SELECT n, topical(-n) AS query FROM generate_series(1, 300) n;

CREATE FUNCTION recall_by_distance(answer hit[], exact hit[]) RETURNS float8
LANGUAGE plpgsql AS $$
BEGIN
  ASSERT cardinality(answer) = cardinality(exact), 'a short answer';
  RETURN (SELECT avg((distance <= (exact[cardinality(exact)]).distance)::int) FROM unnest(answer));
END $$;

-- The mean recall of the queries, against the index's own exact scan; that one
-- is held to a sequential scan by check_query().  Fails on a short answer.
CREATE FUNCTION mean_recall(tab regclass, condition text, k int DEFAULT 10,
                            strategy text DEFAULT 'auto', target float8 DEFAULT 0.95,
                            query_count int DEFAULT 300) RETURNS float8
LANGUAGE sql AS $$
  SELECT avg(recall_by_distance(scan_index(tab, condition, query, k, strategy, target),
                                scan_index(tab, condition, query, k, 'exact')))
  FROM queries WHERE n <= query_count
$$;

-- What the search for each of some queries did, as hnswf_last_scan() tells it.
CREATE FUNCTION scan_reports(tab regclass, condition text, strategy text, query_count int DEFAULT 40)
RETURNS TABLE (final_strategy text, distances bigint) LANGUAGE plpgsql AS $$
BEGIN
  FOR query_number IN 1 .. query_count LOOP
    PERFORM scan_index(tab, condition, query, 10, strategy) FROM queries WHERE n = query_number;
    RETURN QUERY SELECT scan.final_strategy, scan.distances FROM hnswf_last_scan() scan;
  END LOOP;
END $$;

-- A traversal that falls back to "exact" has a perfect recall, whatever the graph.
CREATE FUNCTION never_falls_back(tab regclass, condition text, strategy text, label text)
RETURNS text LANGUAGE sql AS $$
  SELECT is(array_agg(DISTINCT final_strategy), ARRAY[strategy],
            format('%s: %s at %s needs no other strategy', label, strategy, condition))
  FROM scan_reports(tab, condition, strategy)
$$;
