# Runs the SQL examples of the manual, each page in a database of its own.
use strict;
use warnings FATAL => 'all';

use Fixture;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = start_node('manual', empty => 1);
my $has_pgvector = sql($node,
	q{SELECT count(*) FROM pg_available_extensions WHERE name = 'vector'});

sub examples
{
	return slurp_file($_[0]) =~ /^```sql\n(.*?)^```/msg;
}

# For the pages that go on from the README's example.
my ($readme) = examples('README.md');
my $recipes = 'docs/recipes.md';

for my $page ('README.md', grep { $_ ne $recipes } glob 'docs/*.md')
{
	my $examples = join '', examples($page);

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

# Each query among the recipes also uses the index, and has the rows of a plan without it.
for my $example (examples($recipes))
{
	if ($example =~ /^(CREATE|ALTER) /m)
	{
		sql($node, $example);
		next;
	}

	my $rows = sql($node, "SET enable_indexscan = off; $example");

	isnt($rows, '', 'a recipe has rows') or diag($example);
	is(sql($node, "SET hnswf.target_recall = 1; $example"), $rows, 'they are exact')
	  or diag($example);
	like(sql($node, $example =~ s/^(?=SELECT|WITH)/EXPLAIN /mr),
		qr/Search: approximate/, 'it searches the index')
	  or diag($example);
}

done_testing();
