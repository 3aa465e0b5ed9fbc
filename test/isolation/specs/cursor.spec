# An open scan outlives the removal of dead rows and the reuse of their slots,
# and returns just what its snapshot sees.

setup
{
  CALL create_items(600);
}

setup
{
  DELETE FROM items WHERE id % 3 <> 0;
}

teardown
{
  DROP TABLE items;
}

session reader
setup
{
  SET enable_seqscan = off;
  SET enable_sort = off;
  CREATE FUNCTION pg_temp.fetch_hits(amount int) RETURNS hit[] LANGUAGE plpgsql AS $$
  DECLARE
    nearest refcursor := 'nearest';
    next hit;
    hits hit[];
  BEGIN
    FOR i IN 1..amount LOOP
      FETCH nearest INTO next;
      EXIT WHEN NOT FOUND;
      hits := hits || next;
    END LOOP;
    RETURN hits;
  END $$;
}
step begin { BEGIN ISOLATION LEVEL REPEATABLE READ; }
step gate { SET LOCAL hnswf.strategy = gate; }
step sweep { SET LOCAL hnswf.strategy = sweep; }
step open { DECLARE nearest CURSOR FOR SELECT ctid, embedding <-> vec(-1) FROM items ORDER BY 2; }
step open_limit { DECLARE nearest CURSOR FOR SELECT ctid, embedding <-> vec(-1) FROM items ORDER BY 2 LIMIT 500; }
step fetch { CREATE TEMP TABLE first ON COMMIT DROP AS SELECT pg_temp.fetch_hits(5) AS hits; }
step finish
{
  SELECT check_answer(hits || pg_temp.fetch_hits(1000), scan_table('items', 'true', vec(-1)), NULL, 'cursor') AS recall
  FROM first;
}
step commit { COMMIT; DISCARD TEMP; }

session writer
step vacuum { VACUUM items; }
step change { INSERT INTO items SELECT * FROM new_items(1001, 1600); DELETE FROM items WHERE id < 100; }
step check { SELECT check_index(); }

permutation begin open fetch vacuum change finish commit check
permutation begin gate open_limit fetch vacuum change finish commit check
permutation begin sweep open_limit fetch vacuum change finish commit check
