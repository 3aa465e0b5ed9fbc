# The entry point changes under an insert that is about to replace it, and under
# a VACUUM that is removing the last row.

setup
{
  CALL create_items(0);
  INSERT INTO items SELECT * FROM new_items(1, 10);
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
step delete_all { DELETE FROM items; }
step delete_entry { DELETE FROM items WHERE id = 1; }
step vacuum { VACUUM items; }
step insert { INSERT INTO items SELECT * FROM new_items(2001, 2400); }
step fill_first_cell { INSERT INTO items SELECT * FROM new_items(2001, 2016); }
step resume { SELECT FROM pg_advisory_unlock(1); }
step check { SELECT check_index(); }

permutation delete_all at_searched paused_insert vacuum resume(paused_insert) check

# Levels belong to slots, and the inserter takes the highest, which was freed.
permutation delete_entry vacuum at_entry paused_insert insert resume(paused_insert) check
permutation delete_entry vacuum at_entry paused_insert delete_all vacuum resume(paused_insert) check

# Both inserters find the graph empty.
permutation delete_all vacuum at_searched paused_insert insert resume(paused_insert) check
permutation delete_all vacuum at_entry paused_insert insert resume(paused_insert) check

# The one that finds it empty takes a slot of the upper layers, and joins those first.
permutation delete_all vacuum at_searched paused_insert fill_first_cell resume(paused_insert) check

permutation delete_all at_marked paused_vacuum insert resume(paused_vacuum) check
permutation delete_all at_repaired paused_vacuum insert resume(paused_vacuum) check
