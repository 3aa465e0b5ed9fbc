# The queries of real clients are filtered inside the index.
use strict;
use warnings FATAL => 'all';

use Fixture;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = start_node('main');

for my $client (qw(Load Psycopg PsycopgGenericPlans SQLAlchemy))
{
	local @ENV{qw(PGHOST PGPORT)} = ($node->host, $node->port);
	my (undef, $report) = run_command([ 'test/clients/shapes.py', $client ]);

	like($report, qr/^OK$/m, $client);
}
is(sql($node, "SELECT hnswf_verify('docs_index', true)"), '', 'the index is whole');

done_testing();
