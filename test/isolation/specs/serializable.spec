# Write skew through the index.  Each transaction searches near a point, and then
# changes what the other's search would have returned.  Neither reads the table in
# any other way: scan_index() checks its plan, and "locks" shows no table lock.

setup
{
  CALL create_items(400);
  CREATE INDEX ON items (id);
  CREATE PROCEDURE add_at(id int, point real[]) LANGUAGE sql
  AS $$ INSERT INTO items VALUES (id, point, 3) $$;
}

teardown
{
  DROP TABLE items;
  DROP PROCEDURE add_at;
}

session a
setup { SET enable_seqscan = off; }
step a_begin { BEGIN ISOLATION LEVEL SERIALIZABLE; }
step a_begin_weaker { BEGIN ISOLATION LEVEL REPEATABLE READ; }
step a_search { SELECT cardinality(scan_index('items', 'tenant = 3', vec(3), 1, 'gate')); }
step a_search_exactly { SELECT cardinality(scan_index('items', 'tenant = 3', vec(3), 1, 'auto', 1)); }
step a_find_nothing { SELECT cardinality(scan_index('items', 'tenant = 11', vec(3), 1, 'auto')); }
step a_insert { CALL add_at(1001, vec(13)); }
step a_insert_new_tenant { INSERT INTO items VALUES (1001, vec(13), 12); }
step a_delete { DELETE FROM items WHERE id = 13; }
step a_commit { COMMIT; }
step locks
{
  SELECT DISTINCT relation::regclass FROM pg_locks WHERE mode = 'SIReadLock'
  AND locktype = 'relation' AND relation = 'items'::regclass AND pid = pg_backend_pid();
}

session b
setup { SET enable_seqscan = off; }
step b_begin { BEGIN ISOLATION LEVEL SERIALIZABLE; }
step b_begin_weaker { BEGIN ISOLATION LEVEL REPEATABLE READ; }
step b_search { SELECT cardinality(scan_index('items', 'tenant = 3', vec(13), 1, 'sweep')); }
step b_find_nothing { SELECT cardinality(scan_index('items', 'tenant = 12', vec(13), 1, 'auto')); }
step b_insert { CALL add_at(1002, vec(3)); }
step b_insert_new_tenant { INSERT INTO items VALUES (1002, vec(3), 11); }
step b_delete { DELETE FROM items WHERE id = 3; }
step b_commit { COMMIT; }

# The second commit fails.
permutation a_begin b_begin a_search locks b_search a_insert b_insert a_commit b_commit
permutation a_begin b_begin a_search_exactly locks b_search a_insert b_insert a_commit b_commit
permutation a_begin b_begin a_search b_search a_delete b_delete a_commit b_commit
permutation a_begin b_begin a_find_nothing locks b_find_nothing a_insert_new_tenant b_insert_new_tenant a_commit b_commit

# So it does when the searches come second, and meet rows that they cannot see.
permutation a_begin b_begin a_insert_new_tenant b_insert_new_tenant a_find_nothing b_find_nothing a_commit b_commit

# Both commit: at a weaker level, and when only one of them writes.
permutation a_begin_weaker b_begin_weaker a_search b_search a_insert b_insert a_commit b_commit
permutation a_begin b_begin a_search b_search a_insert a_commit b_commit
