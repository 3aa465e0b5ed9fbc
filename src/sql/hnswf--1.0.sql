\echo Use "CREATE EXTENSION hnswf" to load this file. \quit

-- The access method

CREATE FUNCTION hnswf_handler(internal) RETURNS index_am_handler
AS 'MODULE_PATHNAME' LANGUAGE C;

CREATE ACCESS METHOD hnswf TYPE INDEX HANDLER hnswf_handler;

COMMENT ON ACCESS METHOD hnswf IS 'filtered vector search';

-- Distances between real[] values.  The functions' names differ from pgvector's
-- so that calls of those with untyped literals resolve as they did.

CREATE FUNCTION hnswf_l2_distance(real[], real[]) RETURNS float8
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;

CREATE OPERATOR <-> (
    LEFTARG = real[], RIGHTARG = real[],
    FUNCTION = hnswf_l2_distance, COMMUTATOR = <->
);

COMMENT ON OPERATOR <-> (real[], real[]) IS 'Euclidean distance';

CREATE FUNCTION hnswf_cosine_distance(real[], real[]) RETURNS float8
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;

CREATE OPERATOR <=> (
    LEFTARG = real[], RIGHTARG = real[],
    FUNCTION = hnswf_cosine_distance, COMMUTATOR = <=>
);

COMMENT ON OPERATOR <=> (real[], real[]) IS 'cosine distance';

CREATE FUNCTION hnswf_negative_inner_product(real[], real[]) RETURNS float8
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;

CREATE OPERATOR <#> (
    LEFTARG = real[], RIGHTARG = real[],
    FUNCTION = hnswf_negative_inner_product, COMMUTATOR = <#>
);

COMMENT ON OPERATOR <#> (real[], real[]) IS 'negative inner product';

-- A class's support function tells the index the type's format and the metric.

CREATE FUNCTION hnswf_real_l2_support(internal) RETURNS void
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;

CREATE OPERATOR CLASS real_l2_ops DEFAULT FOR TYPE real[] USING hnswf AS
    OPERATOR 1 <-> (real[], real[]) FOR ORDER BY pg_catalog.float_ops,
    FUNCTION 1 hnswf_real_l2_support(internal);

CREATE FUNCTION hnswf_real_cosine_support(internal) RETURNS void
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;

CREATE OPERATOR CLASS real_cosine_ops FOR TYPE real[] USING hnswf AS
    OPERATOR 1 <=> (real[], real[]) FOR ORDER BY pg_catalog.float_ops,
    FUNCTION 1 hnswf_real_cosine_support(internal);

CREATE FUNCTION hnswf_real_ip_support(internal) RETURNS void
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;

CREATE OPERATOR CLASS real_ip_ops FOR TYPE real[] USING hnswf AS
    OPERATOR 1 <#> (real[], real[]) FOR ORDER BY pg_catalog.float_ops,
    FUNCTION 1 hnswf_real_ip_support(internal);


-- Filter columns

-- The planner sends the conditions that it derives to the scan as
-- "column ~? hnswf_bind(condition, value, ...)".  Queries cannot make one.

CREATE TYPE hnswf_condition;

CREATE FUNCTION hnswf_condition_in(cstring) RETURNS hnswf_condition
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;

CREATE FUNCTION hnswf_condition_out(hnswf_condition) RETURNS cstring
    AS 'MODULE_PATHNAME' LANGUAGE C STABLE STRICT PARALLEL SAFE;

CREATE TYPE hnswf_condition (
    INPUT = hnswf_condition_in,
    OUTPUT = hnswf_condition_out,
    ALIGNMENT = double
);

CREATE FUNCTION hnswf_bind(hnswf_condition, VARIADIC "any") RETURNS hnswf_condition
    AS 'MODULE_PATHNAME' LANGUAGE C STABLE PARALLEL SAFE;

-- Queries call it without naming it, so default privileges must not withhold it.
GRANT EXECUTE ON FUNCTION hnswf_bind(hnswf_condition, "any") TO PUBLIC;

CREATE FUNCTION hnswf_always_true(anyelement, hnswf_condition) RETURNS boolean
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE LEAKPROOF PARALLEL SAFE;

CREATE OPERATOR ~? (
    LEFTARG = anyelement,
    RIGHTARG = hnswf_condition,
    FUNCTION = hnswf_always_true
);

COMMENT ON TYPE hnswf_condition IS 'condition that the planner derived for an hnswf scan';

-- One class takes every type, so that no filter column needs to name one.  The
-- strategy numbers are those of HnswfOperator.

CREATE OPERATOR CLASS filter_ops DEFAULT FOR TYPE anyelement USING hnswf AS
    OPERATOR 15 ~? (anyelement, hnswf_condition);

ALTER OPERATOR FAMILY filter_ops USING hnswf ADD
    OPERATOR 3 pg_catalog.= (anyarray, anyarray),
    OPERATOR 7 pg_catalog.&& (anyarray, anyarray),
    OPERATOR 8 pg_catalog.@> (anyarray, anyarray),
    OPERATOR 9 pg_catalog.<@ (anyarray, anyarray),
    OPERATOR 3 pg_catalog.= (jsonb, jsonb),
    OPERATOR 8 pg_catalog.@> (jsonb, jsonb),
    OPERATOR 9 pg_catalog.<@ (jsonb, jsonb),
    OPERATOR 10 pg_catalog.? (jsonb, text),
    OPERATOR 11 pg_catalog.?| (jsonb, text[]),
    OPERATOR 12 pg_catalog.?& (jsonb, text[]),
    OPERATOR 13 pg_catalog.@? (jsonb, jsonpath),
    OPERATOR 14 pg_catalog.@@ (jsonb, jsonpath),
    OPERATOR 14 pg_catalog.@@ (tsvector, tsquery);

-- Comparisons, between any two types of a group: all six where the keys keep
-- the values' order, and otherwise = and <>.
DO $$
DECLARE
    member text;
BEGIN
    FOR member IN
        SELECT pg_catalog.format('OPERATOR %s pg_catalog.%s (%s, %s)',
                                 strategy, symbol, left_type, right_type)
        FROM (VALUES (true, '{boolean}'::pg_catalog.text[]),
                     (true, '{smallint, integer, bigint}'),
                     (true, '{real, double precision}'),
                     (true, '{numeric}'),
                     (true, '{pg_catalog.money}'),
                     (true, '{pg_catalog.date, timestamp, pg_catalog.timestamptz}'),
                     (true, '{time}'),
                     (true, '{interval}'),
                     (false, '{pg_catalog.text, pg_catalog.name}'),
                     (false, '{character}'),
                     (false, '{pg_catalog.uuid}'),
                     (false, '{pg_catalog.anyenum}')) AS groups (ordered, types),
            pg_catalog.unnest(types) AS left_type,
            pg_catalog.unnest(types) AS right_type,
            (VALUES (1, '<', true), (2, '<=', true), (3, '=', false),
                    (4, '>=', true), (5, '>', true), (6, '<>', false))
                AS operators (strategy, symbol, needs_order)
        WHERE ordered OR NOT needs_order
    LOOP
        EXECUTE pg_catalog.format('ALTER OPERATOR FAMILY filter_ops USING hnswf ADD %s', member);
    END LOOP;
END
$$;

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

-- Inspection, for an index's owner

CREATE FUNCTION hnswf_info(
    index regclass,
    OUT format_version integer,
    OUT dimensions integer,
    OUT bits integer,
    OUT m integer,
    OUT linked_columns integer,
    OUT cells integer,
    OUT live_rows bigint,
    OUT unranked_rows bigint,
    OUT dead_rows bigint,
    OUT free_slots bigint,
    OUT calibrated boolean,
    OUT calibrated_rows bigint)
AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE STRICT PARALLEL RESTRICTED;

COMMENT ON FUNCTION hnswf_info(regclass) IS
    'parameters of an hnswf index, and counts of its slots';

CREATE FUNCTION hnswf_verify(index regclass, heapallindexed boolean DEFAULT false)
RETURNS void
AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE STRICT PARALLEL UNSAFE;

COMMENT ON FUNCTION hnswf_verify(regclass, boolean) IS
    'raise an error if an hnswf index is damaged';
