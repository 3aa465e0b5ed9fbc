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
