# The README's three paths, in both editions and both layouts.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Manual qw(example examples);
use Snowflake::Node;
use Test::More;

my %install = (
	extension => sub {
		my ($node, $is_small) = @_;
		my $sql = example('README.md', 'sql', 'On your own server');

		$node->sql($is_small ? $sql =~ s/snowflake_setup\(\);.*: (.*)/$1/r : $sql, 'shop');

		# The reload reaches a connection a moment later, as it would for a person typing.
		$node->await('SELECT problem IS NULL FROM snowflake_status', 'shop');
	},
	sql => sub {
		my ($node, $is_small) = @_;
		my $commands = example('README.md', 'sh', 'On a managed host');

		local $ENV{DATABASE} = $node->connstr('shop') . ' user=owner';
		system_or_bail(qw(sh -ec), $is_small ? $commands =~ s/snowflake_setup\(1\)".*: (.*)/$1"/r : $commands);
	});

for my $is_small (0, 1)
{
	my $node = Snowflake::Node->create("main$is_small", node_id => undef, empty => 1, real_clock => 1);
	my $digits = $is_small ? 16 : 19;

	$node->sql('CREATE ROLE owner LOGIN');
	for my $edition ($node->pg_version >= 15 ? 'sql' : (), 'extension')
	{
		$node->sql('CREATE DATABASE shop OWNER owner');
		$install{$edition}->($node, $is_small);
		like($node->sql('SET ROLE owner;' . example('README.md', 'sql', 'Your first table'), 'shop'),
			qr/\A(\d{$digits})\|20\d\d-.*\n\1\|tea\z/, "$edition: a first ID of $digits digits, which is found by its time");

		$node->sql('SET ROLE owner; CREATE TABLE old (id serial PRIMARY KEY); CREATE TABLE notes (old_id integer); INSERT INTO old DEFAULT VALUES', 'shop');
		like($node->sql('SET ROLE owner;' . example('README.md', 'sql', 'In an existing database'), 'shop'),
			qr/^statement\|CALL .*public.notes.old_id/m, "$edition: the plan takes in a column that would overflow");
		like($node->sql('INSERT INTO old DEFAULT VALUES; INSERT INTO notes SELECT id FROM old ORDER BY id RETURNING old_id', 'shop'),
			qr/\A1\n\d{$digits}\z/, "$edition: and afterwards that takes old and new IDs");

		my $change = (examples('docs/troubleshooting.md', 'pgsql', 'Changing the format'))[0];
		like($node->complaint($change, 'shop') . length $node->id('shop'), qr/42601.*$digits\z/s, "$edition: a format is not changed until one is named");
		$node->sql("TRUNCATE orders;\n\\set epoch twitter\n\\set layout ${\ ($is_small ? '41/10/12' : '41/4/8')}\n$change", 'shop');
		is(length $node->id('shop'), $is_small ? 19 : 16, "$edition: a database can start over in the other layout");
		$node->sql('DROP DATABASE shop');
	}
	$node->stop;
}

done_testing();
