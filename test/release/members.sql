-- Describes both extensions and each of their members, with no OIDs.  A member of
-- a kind that this does not know has no definition, which the test refuses.

CREATE FUNCTION pg_temp.named(catalog regclass, object oid) RETURNS text
LANGUAGE sql RETURN pg_describe_object(catalog, nullif(object, 0), 0);

-- A view would be computed again for each member.
CREATE TEMPORARY TABLE definitions (classid, objid, definition) AS
SELECT tableoid, oid, (pg_get_functiondef(oid), proacl)::text
FROM pg_proc WHERE prokind <> 'a'
UNION ALL
SELECT tableoid, oid,
       (oprcode::regprocedure, oprcom::regoperator, oprnegate::regoperator, oprrest, oprjoin,
        oprcanmerge, oprcanhash)::text
FROM pg_operator
UNION ALL
SELECT tableoid, oid,
       (to_jsonb(pg_type) - '{oid, typnamespace, typelem, typarray, typrelid}'::text[],
        typelem::regtype, typarray::regtype,
        ARRAY(SELECT (attname, format_type(atttypid, atttypmod), attcollation::regcollation)
              FROM pg_attribute WHERE attrelid = typrelid AND attnum > 0 AND NOT attisdropped
              ORDER BY attnum))::text
FROM pg_type WHERE typtype IN ('b', 'c')
UNION ALL
SELECT tableoid, oid, (castfunc::regprocedure, castcontext, castmethod)::text FROM pg_cast
UNION ALL
SELECT tableoid, oid, (amhandler, amtype)::text FROM pg_am
UNION ALL
SELECT tableoid, oid,
       (pg_temp.named('pg_opfamily', opcfamily), opcintype::regtype, opcdefault, opckeytype::regtype)::text
FROM pg_opclass
UNION ALL
SELECT tableoid, oid, array_to_string(ARRAY(
  SELECT concat_ws(' ', pg_temp.named('pg_amop', oid), amoppurpose,
                   pg_temp.named('pg_opfamily', amopsortfamily))
  FROM pg_amop WHERE amopfamily = family.oid
  UNION ALL
  SELECT pg_temp.named('pg_amproc', oid) FROM pg_amproc WHERE amprocfamily = family.oid
  ORDER BY 1), E'\n')
FROM pg_opfamily family;

SELECT format(E'%s: %s\n%s\ncomment: %s\ninitial privileges: %s',
              extname, pg_temp.named(classid, objid),
              coalesce(definition, 'NO DEFINITION'), description, initprivs)
FROM pg_extension
JOIN pg_depend ON refclassid = pg_extension.tableoid AND refobjid = pg_extension.oid AND deptype = 'e'
LEFT JOIN definitions USING (classid, objid)
LEFT JOIN pg_description comment ON (comment.classoid, comment.objoid) = (classid, objid)
LEFT JOIN pg_init_privs initial ON (initial.classoid, initial.objoid) = (classid, objid)
WHERE extname IN ('hnswf', 'hnswf_vector')
UNION ALL
SELECT (extname, extversion, extrelocatable, extconfig::regclass[], extcondition,
        obj_description(oid, 'pg_extension'))::text
FROM pg_extension WHERE extname IN ('hnswf', 'hnswf_vector')
ORDER BY 1;
