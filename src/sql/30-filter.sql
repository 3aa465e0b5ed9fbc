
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
