# The manual's steps for a switchover and for a backup of one table, onto a server whose clock is behind.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Manual qw(example examples);
use Snowflake::Node;
use Test::More;

my $blue = Snowflake::Node->create('blue', empty => 1, node_id => 2, init => { allows_streaming => 'logical' });
my $green = Snowflake::Node->create('green', empty => 1, node_id => 1, real_clock => 1);
my ($installer) = run_command(['scripts/sql-edition']);
my $one_table = example('docs/backups.md', 'sh', 'A backup of some tables');
my ($prepare, $switch) = examples('docs/backups.md', 'sh', 'A switchover by logical replication');
my %editions = (
	extension => { install => 'CREATE EXTENSION snowflake', choose => "SET snowflake.epoch = 'discord'", set_up => q{} },
	sql => { install => $installer, choose => "SELECT snowflake_setup(2, 'discord')", set_up => 'SELECT snowflake_setup(1)' });

sub copy
{
	my ($from, $to, $commands) = @_;

	local @ENV{qw(OLD NEW)} = ($blue->connstr($from), $green->connstr($to));
	return command_checks_all([ qw(sh -ec), "cd ${\ PostgreSQL::Test::Utils::tempdir()}; $commands" ], 0, [qr/\S/], [qr/\A\z/], "$to: " . $commands =~ s/\n.*//sr);
}

for my $edition ('extension', $blue->pg_version >= 15 ? 'sql' : ())
{
	my %sql = %{ $editions{$edition} };
	my $take_over = <<'SQL';
SET snowflake.max_wait = '1min';
INSERT INTO orders DEFAULT VALUES
RETURNING id > (SELECT max(id) FROM orders), (snowflake_decode(id, 'discord')).node_id, snowflake_to_timestamp(0)::date;
SQL

	$blue->set_clock('+0');
	$_->sql("CREATE DATABASE $edition") for $blue, $green;
	$blue->sql("$sql{install}; $sql{choose}; CREATE TABLE orders (id bigint PRIMARY KEY DEFAULT snowflake_id()); INSERT INTO orders DEFAULT VALUES", $edition);
	copy($edition, $edition, $prepare);
	$green->sql($sql{set_up}, $edition);
	$blue->sql('CREATE PUBLICATION orders FOR TABLE orders', $edition);
	$green->sql("CREATE SUBSCRIPTION $edition CONNECTION '${\ ($blue->connstr($edition) =~ tr/'//dr)}' PUBLICATION orders", $edition);

	$blue->set_clock('+3');
	$blue->sql('INSERT INTO orders DEFAULT VALUES', $edition);
	$green->await('SELECT count(*) = 2 FROM orders', $edition);
	copy($edition, $edition, $switch);
	is($green->sql($take_over, $edition), 't|1|2015-01-01', "$edition: the subscriber goes on above the old IDs, in their format");
	$green->sql("DROP SUBSCRIPTION $edition", $edition);

	$blue->sql('INSERT INTO orders DEFAULT VALUES', $edition);
	$green->sql("CREATE DATABASE ${edition}_table");
	$green->sql($sql{install}, "${edition}_table");
	copy($edition, "${edition}_table", $one_table);
	$green->sql($sql{set_up}, "${edition}_table");
	is($green->sql($take_over, "${edition}_table"), 't|1|2015-01-01', "$edition: and so does the copy of one table");
}

# The extension's comment, which has the format, is not restored by a role that does not own the extension.
$green->sql('CREATE ROLE owner LOGIN');
$green->sql('CREATE DATABASE prepared OWNER owner');
$green->sql('CREATE EXTENSION snowflake', 'prepared');
$blue->sql('SELECT snowflake_setup()', 'extension');
{
	local @ENV{qw(OLD NEW)} = ($blue->connstr('extension'), $green->connstr('prepared') . ' user=owner');
	run_command([ qw(sh -c), $prepare ]);
}
is($green->sql('SELECT snowflake_to_timestamp(0)::date', 'prepared'), '2015-01-01', 'the format also arrives where a superuser has created the extension');

done_testing();
