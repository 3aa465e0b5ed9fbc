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
