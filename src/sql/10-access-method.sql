-- The access method

CREATE FUNCTION hnswf_handler(internal) RETURNS index_am_handler
AS 'MODULE_PATHNAME' LANGUAGE C;

CREATE ACCESS METHOD hnswf TYPE INDEX HANDLER hnswf_handler;

COMMENT ON ACCESS METHOD hnswf IS 'filtered vector search';
