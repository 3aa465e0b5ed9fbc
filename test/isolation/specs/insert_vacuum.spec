# An insert is paused at each of its steps while VACUUM removes the rows that it
# found, and another insert takes their slots; and VACUUM is paused at each of
# its steps while rows arrive.  "<waiting ...>" shows that the pause was reached.

setup
{
  CALL create_items(400, options => 'm = 8, link_columns = tenant');
}

# All but a few rows are dead: the inserter's candidates and the entry point.
setup
{
  DELETE FROM items WHERE id % 50 <> 1;
}

teardown
{
  DROP TABLE items;
}

session paused
setup { LOAD 'hnswf'; SET hnswf.test_action = pause; }
step at_searched { SET hnswf.test_point = 'insert-searched'; }
step at_placed { SET hnswf.test_point = 'insert-placed'; }
step at_backlink { SET hnswf.test_point = 'insert-backlink'; }
step at_marked { SET hnswf.test_point = 'vacuum-marked'; }
step at_repaired { SET hnswf.test_point = 'vacuum-repaired'; }
step paused_insert { INSERT INTO items SELECT * FROM new_items(1001, 1003); }
step paused_vacuum { VACUUM items; }

session other
setup { SELECT FROM pg_advisory_lock(1); }
step vacuum { VACUUM items; }
step insert { INSERT INTO items SELECT * FROM new_items(2001, 2400); }
step read { SELECT check_query('true', vec(1001)); }
step resume { SELECT FROM pg_advisory_unlock(1); }
step check { SELECT check_index(); }
step entries { SELECT live_rows, dead_rows FROM hnswf_info('items_index'); }

permutation at_searched paused_insert vacuum resume(paused_insert) check
permutation at_searched paused_insert vacuum insert resume(paused_insert) check entries
permutation at_placed paused_insert vacuum read resume(paused_insert) check
permutation at_placed paused_insert vacuum insert resume(paused_insert) check entries
permutation at_backlink paused_insert vacuum read resume(paused_insert) check
permutation at_backlink paused_insert vacuum insert resume(paused_insert) check entries
permutation at_marked paused_vacuum insert read resume(paused_vacuum) check entries
permutation at_repaired paused_vacuum insert read resume(paused_vacuum) check entries
