# The entry point changes under an insert that is about to replace it, and under
# a VACUUM that is removing the last row.

setup
{
  CALL create_items(2);
}

setup
{
  DELETE FROM items;
}

teardown
{
  DROP TABLE items;
}

session paused
setup { LOAD 'hnswf'; SET hnswf.test_action = pause; }
step at_searched { SET hnswf.test_point = 'insert-searched'; }
step at_entry { SET hnswf.test_point = 'insert-entry'; }
step at_marked { SET hnswf.test_point = 'vacuum-marked'; }
step at_repaired { SET hnswf.test_point = 'vacuum-repaired'; }
step paused_insert { INSERT INTO items SELECT * FROM new_items(1001, 1200); }
step paused_vacuum { VACUUM items; }

session other
setup { SELECT FROM pg_advisory_lock(1); }
step vacuum { VACUUM items; }
step insert { INSERT INTO items SELECT * FROM new_items(2001, 2400); }
step resume { SELECT FROM pg_advisory_unlock(1); }
step check { SELECT check_index(); }

permutation at_entry paused_insert vacuum resume(paused_insert) check
permutation at_entry paused_insert insert resume(paused_insert) check
permutation at_searched paused_insert vacuum resume(paused_insert) check

# Both inserters find the graph empty.
permutation vacuum at_searched paused_insert insert resume(paused_insert) check
permutation vacuum at_entry paused_insert insert resume(paused_insert) check

permutation at_marked paused_vacuum insert resume(paused_vacuum) check
permutation at_repaired paused_vacuum insert resume(paused_vacuum) check
