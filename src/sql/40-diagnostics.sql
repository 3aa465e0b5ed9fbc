-- Diagnostics

CREATE FUNCTION hnswf_last_scan(
    OUT index regclass,
    OUT approximate boolean,
    OUT strategy text,
    OUT final_strategy text,
    OUT estimated_selectivity float8,
    OUT observed_selectivity float8,
    OUT distances bigint,
    OUT neighbor_lists bigint,
    OUT cells bigint,
    OUT heap_fetches bigint)
RETURNS SETOF record
AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE PARALLEL RESTRICTED ROWS 1;

COMMENT ON FUNCTION hnswf_last_scan() IS
    'what the last ordered hnswf scan of this connection did';

CREATE FUNCTION hnswf_recall(
    query text,
    OUT recall float8,
    OUT approximate_ms float8,
    OUT exact_ms float8)
AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE STRICT PARALLEL UNSAFE;

COMMENT ON FUNCTION hnswf_recall(text) IS
    'run a query approximately and exactly, and compare the answers';

CREATE FUNCTION hnswf_recall(
    query text,
    samples anyarray,
    OUT recall float8,
    OUT approximate_ms float8,
    OUT exact_ms float8)
AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE STRICT PARALLEL UNSAFE;

COMMENT ON FUNCTION hnswf_recall(text, anyarray) IS
    'mean recall and times of a query, with each sample vector as $1';
