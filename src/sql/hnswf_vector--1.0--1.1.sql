\echo Use "ALTER EXTENSION hnswf_vector UPDATE" to load this file. \quit

COMMENT ON EXTENSION hnswf_vector IS 'hnswf operator classes for the types and operators of pgvector';

-- None of these is a default: a column of type bit or sparsevec that names no
-- class is a filter column.

CREATE FUNCTION hnswf_vector_l1_support(internal) RETURNS void
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;

CREATE OPERATOR CLASS vector_l1_ops FOR TYPE vector USING hnswf AS
    OPERATOR 1 <+> (vector, vector) FOR ORDER BY pg_catalog.float_ops,
    FUNCTION 1 hnswf_vector_l1_support(internal);

CREATE FUNCTION hnswf_halfvec_l1_support(internal) RETURNS void
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;

CREATE OPERATOR CLASS halfvec_l1_ops FOR TYPE halfvec USING hnswf AS
    OPERATOR 1 <+> (halfvec, halfvec) FOR ORDER BY pg_catalog.float_ops,
    FUNCTION 1 hnswf_halfvec_l1_support(internal);

CREATE FUNCTION hnswf_bit_hamming_support(internal) RETURNS void
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;

CREATE OPERATOR CLASS bit_hamming_ops FOR TYPE bit USING hnswf AS
    OPERATOR 1 <~> (bit, bit) FOR ORDER BY pg_catalog.float_ops,
    FUNCTION 1 hnswf_bit_hamming_support(internal);

CREATE FUNCTION hnswf_bit_jaccard_support(internal) RETURNS void
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;

CREATE OPERATOR CLASS bit_jaccard_ops FOR TYPE bit USING hnswf AS
    OPERATOR 1 <%> (bit, bit) FOR ORDER BY pg_catalog.float_ops,
    FUNCTION 1 hnswf_bit_jaccard_support(internal);

CREATE FUNCTION hnswf_sparsevec_l2_support(internal) RETURNS void
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;

CREATE OPERATOR CLASS sparsevec_l2_ops FOR TYPE sparsevec USING hnswf AS
    OPERATOR 1 <-> (sparsevec, sparsevec) FOR ORDER BY pg_catalog.float_ops,
    FUNCTION 1 hnswf_sparsevec_l2_support(internal);

CREATE FUNCTION hnswf_sparsevec_cosine_support(internal) RETURNS void
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;

CREATE OPERATOR CLASS sparsevec_cosine_ops FOR TYPE sparsevec USING hnswf AS
    OPERATOR 1 <=> (sparsevec, sparsevec) FOR ORDER BY pg_catalog.float_ops,
    FUNCTION 1 hnswf_sparsevec_cosine_support(internal);

CREATE FUNCTION hnswf_sparsevec_ip_support(internal) RETURNS void
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;

CREATE OPERATOR CLASS sparsevec_ip_ops FOR TYPE sparsevec USING hnswf AS
    OPERATOR 1 <#> (sparsevec, sparsevec) FOR ORDER BY pg_catalog.float_ops,
    FUNCTION 1 hnswf_sparsevec_ip_support(internal);

CREATE FUNCTION hnswf_sparsevec_l1_support(internal) RETURNS void
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;

CREATE OPERATOR CLASS sparsevec_l1_ops FOR TYPE sparsevec USING hnswf AS
    OPERATOR 1 <+> (sparsevec, sparsevec) FOR ORDER BY pg_catalog.float_ops,
    FUNCTION 1 hnswf_sparsevec_l1_support(internal);
