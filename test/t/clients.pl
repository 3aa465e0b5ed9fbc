# The queries of real clients are filtered inside the index.
use strict;
use warnings FATAL => 'all';

use Fixture;
use Test::More;

my $node = start_node('main');

$node->command_ok([ 'test/clients/shapes.py', $_ ], $_)
  for qw(Load Psycopg PsycopgGenericPlans SQLAlchemy);
is(sql($node, "SELECT hnswf_verify('docs_index', true)"), '', 'the index is whole');

done_testing();
