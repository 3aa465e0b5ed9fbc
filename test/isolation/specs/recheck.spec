# A search waits for a row that is being updated.  EvalPlanQual then tests the
# new version, and gives its distance rather than the one the index found.

setup
{
  CREATE TABLE spots AS SELECT i AS id, 1 AS kind, ARRAY[i, 0]::real[] AS v FROM generate_series(1, 50) AS i;
  CREATE TABLE taken (id int, d float8);
  CREATE INDEX ON spots USING hnswf (v, kind);
}

teardown
{
  DROP TABLE spots, taken;
}

session writer
setup { BEGIN; }
step move { UPDATE spots SET v = ARRAY[3.5,0] WHERE id = 1; }
step move_away { UPDATE spots SET v = ARRAY[30,0] WHERE id = 1; }
step change_kind { UPDATE spots SET kind = 2 WHERE id = 1; }
step commit { COMMIT; }

session reader
setup
{
  SET enable_seqscan = off;
  SET enable_sort = off;
  SET hnswf.target_recall = 1;
}
step lock
{
  SELECT id, v <-> ARRAY[0,0]::real[] AS d FROM spots WHERE kind = 1 AND v <-> ARRAY[0,0]::real[] < 9
  ORDER BY d LIMIT 3 FOR UPDATE;
}
step lock_inside
{
  INSERT INTO taken
  SELECT id, v <-> ARRAY[0,0]::real[] AS d FROM spots ORDER BY d, id LIMIT 3 FOR UPDATE RETURNING *;
}
step scanned { SELECT index FROM hnswf_last_scan(); }

permutation move lock commit scanned
permutation move_away lock commit
permutation change_kind lock commit
permutation move lock_inside commit scanned
