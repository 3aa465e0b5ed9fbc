\echo Use "CREATE EXTENSION hnswf_vector" to load this file. \quit

-- Operator classes on pgvector's types and operators.  While this script runs,
-- the schemas of the required extensions are on the search path.

CREATE FUNCTION hnswf_vector_l2_support(internal) RETURNS void
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;

CREATE OPERATOR CLASS vector_l2_ops DEFAULT FOR TYPE vector USING hnswf AS
    OPERATOR 1 <-> (vector, vector) FOR ORDER BY pg_catalog.float_ops,
    FUNCTION 1 hnswf_vector_l2_support(internal);

CREATE FUNCTION hnswf_vector_cosine_support(internal) RETURNS void
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;

CREATE OPERATOR CLASS vector_cosine_ops FOR TYPE vector USING hnswf AS
    OPERATOR 1 <=> (vector, vector) FOR ORDER BY pg_catalog.float_ops,
    FUNCTION 1 hnswf_vector_cosine_support(internal);

CREATE FUNCTION hnswf_vector_ip_support(internal) RETURNS void
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;

CREATE OPERATOR CLASS vector_ip_ops FOR TYPE vector USING hnswf AS
    OPERATOR 1 <#> (vector, vector) FOR ORDER BY pg_catalog.float_ops,
    FUNCTION 1 hnswf_vector_ip_support(internal);

CREATE FUNCTION hnswf_halfvec_l2_support(internal) RETURNS void
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;

CREATE OPERATOR CLASS halfvec_l2_ops DEFAULT FOR TYPE halfvec USING hnswf AS
    OPERATOR 1 <-> (halfvec, halfvec) FOR ORDER BY pg_catalog.float_ops,
    FUNCTION 1 hnswf_halfvec_l2_support(internal);

CREATE FUNCTION hnswf_halfvec_cosine_support(internal) RETURNS void
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;

CREATE OPERATOR CLASS halfvec_cosine_ops FOR TYPE halfvec USING hnswf AS
    OPERATOR 1 <=> (halfvec, halfvec) FOR ORDER BY pg_catalog.float_ops,
    FUNCTION 1 hnswf_halfvec_cosine_support(internal);

CREATE FUNCTION hnswf_halfvec_ip_support(internal) RETURNS void
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;

CREATE OPERATOR CLASS halfvec_ip_ops FOR TYPE halfvec USING hnswf AS
    OPERATOR 1 <#> (halfvec, halfvec) FOR ORDER BY pg_catalog.float_ops,
    FUNCTION 1 hnswf_halfvec_ip_support(internal);
