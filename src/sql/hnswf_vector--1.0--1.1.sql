\echo Use "ALTER EXTENSION hnswf_vector UPDATE" to load this file. \quit

-- The two extensions share a library, and so a version.  This one has no change.
