# A backend's memory does not grow with rescans or scans.
use strict;
use warnings FATAL => 'all';

use Fixture;
use Test::More;

my $node = start_node('main', settings => [ 'enable_seqscan = off', 'jit = off' ]);

sql($node, q{
	CALL create_items(500, options => 'm = 8, link_columns = tenant');
	ANALYZE items;
	CREATE FUNCTION memory() RETURNS bigint LANGUAGE plpgsql AS
	  'BEGIN RETURN (SELECT sum(total_bytes) FROM pg_backend_memory_contexts); END';});

# A leak of one smallest chunk at each step is well above the allowance.
sub flat_ok
{
	my ($statement, $steps, $name) = @_;
	my (undef, @samples) = split /\n/, sql($node, $statement);

	is(scalar @samples, 4, "$name: sampled");
	cmp_ok($samples[-1] - $samples[0], '<', $steps * 4, "$name: memory is flat");
	return;
}

# The set-returning function is in the target list, so that it stores nothing.
sub rescans
{
	my ($steps, $condition) = @_;

	return qq{
		SELECT memory() FROM (SELECT generate_series(1, $steps) n) queries,
		LATERAL (SELECT count(*) AS hits FROM (
			SELECT FROM items WHERE $condition
			ORDER BY embedding <-> ARRAY[n % 89 / 89.0, 0, 0, 0, 0, 0, 0, 0]::real[]
			LIMIT 3) nearest) found
		WHERE (n + hits - 3) % ($steps / 5) = 0};
}

my $scan = rescans(100_000, 'tenant = n % 10');
like(sql($node, "EXPLAIN $scan"), qr/items_index.*Order By/s, 'the index is rescanned');
flat_ok($scan, 100_000, '100,000 rescans');

flat_ok("SET hnswf.strategy = $_;"
	  . rescans(5000, 'tenant = ANY (ARRAY[n % 10, 3]) AND (tags && ARRAY[n % 7] OR tenant = 3)'),
	5000, "rescans by $_")
  for qw(gate acorn fused linked sweep exact post);

flat_ok(
	q{CREATE FUNCTION nearest(n int) RETURNS int LANGUAGE plpgsql AS
		'BEGIN RETURN (SELECT id FROM items WHERE tenant = n % 10
		               ORDER BY embedding <-> vec(-n) LIMIT 1); END';
	  SELECT memory() FROM (SELECT generate_series(1, 5000) n) queries
	  WHERE (n + 0 * nearest(n)) % 1000 = 0},
	5000, 'separate scans');

index_ok($node, 'at the end');

done_testing();
