# Runs the SQL examples of the manual, each page in a database of its own.
use strict;
use warnings FATAL => 'all';

use Fixture;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = start_node('manual', empty => 1);
my $has_pgvector = sql($node,
	q{SELECT count(*) FROM pg_available_extensions WHERE name = 'vector'});

# For the pages that go on from the README's example.
my ($readme) = slurp_file('README.md') =~ /^```sql\n(.*?)^```/ms;

for my $page ('README.md', glob 'docs/*.md')
{
	my $examples = join '', slurp_file($page) =~ /^```sql\n(.*?)^```/msg;

	next if $examples eq '';
	$examples = $readme . $examples if $examples !~ /CREATE EXTENSION/;
  SKIP:
	{
		skip "$page needs pgvector", 1
		  if $examples =~ /EXTENSION vector/ && !$has_pgvector;

		sql($node, 'DROP DATABASE IF EXISTS page; CREATE DATABASE page');
		my ($status, undef, $messages) = $node->psql('page', $examples);
		is($status, 0, $page) or diag($messages);
	}
}

done_testing();
