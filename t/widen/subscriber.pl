# A logical subscriber gets each row once while its publisher's tables are widened online.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Session qw(answer);
use Snowflake::Shop;
use Snowflake::Widening qw(create_server);
use Test::More;

my $node = create_server('publisher');
my $subscriber = Snowflake::Node->create('subscriber', real_clock => 1, conf => 'wal_retrieve_retry_interval = 50ms');

for my $published ('TABLE orders, items, notes', $node->pg_version >= 15 ? 'TABLES IN SCHEMA public' : ())
{
	my $shop = Snowflake::Shop->new($node, $published =~ /SCHEMA/ ? 'sql' : 'extension');
	my $source = $node->connstr($shop->{database}) =~ s/'//gr;

	$shop->alter('ALTER TABLE notes REPLICA IDENTITY FULL');
	$node->sql("CREATE PUBLICATION shop FOR $published; COMMENT ON PUBLICATION shop IS '\@snowflake ignore'", $_) for @$shop{qw(database reference)};
	$node->sql('ALTER PUBLICATION shop OWNER TO owner', $_) for $published =~ /SCHEMA/ ? () : @$shop{qw(database reference)};

	$subscriber->sql(<<"SQL");
CREATE TABLE orders (id bigint PRIMARY KEY, writer integer, code integer, n integer);
CREATE TABLE items (id bigint PRIMARY KEY, order_id bigint);
CREATE TABLE notes (order_id bigint, body text);
ALTER TABLE notes REPLICA IDENTITY FULL;
CREATE SUBSCRIPTION shop CONNECTION '$source' PUBLICATION shop;
SQL
	$subscriber->await(q{SELECT count(*) = 3 FROM pg_subscription_rel WHERE srsubstate = 'r'});

	# This transaction is open across the swaps, with no snapshot, and writes after them.
	my $early = $node->session($shop->{database});
	answer($early, q{BEGIN; INSERT INTO twin.notes VALUES (NULL, 'early')});
	$shop->start_writers(rate => 500);
	is($shop->call('snowflake_widen()')->errors, q{}, "$published: the call runs");
	is(answer($early, q{INSERT INTO notes VALUES (NULL, 'early'); COMMIT}), q{}, "$published: as does a transaction from before it");
	$early->quit;
	$shop->alter('UPDATE orders SET n = -1 WHERE code = 7');
	$shop->stop_writers;
	$shop->await(q{SELECT count(*) = 0 FROM pg_stat_activity WHERE application_name = 'writer'});

	$node->wait_for_catchup('shop');
	for my $table (qw(orders items notes))
	{
		my $rows = "SELECT count(*), sum(hashtext(r::text)) FROM $table r";
		is($subscriber->sql($rows), $shop->sql($rows), "$published: the subscriber has the same $table");
	}
	like($subscriber->sql(q{SELECT string_agg(message, ' ') FROM snowflake_widen_plan('{}', '{orders.n}') WHERE kind = 'blocker'}),
		qr/a subscription fills it/, "$published: and cannot be widened online itself");
	$subscriber->sql('DROP SUBSCRIPTION shop; DROP TABLE orders, items, notes');
	$shop->check($published);
}

# The remedy for a publication of all tables is run while rows come, with a partitioned table among them.
my $tables = 'CREATE TABLE users (id %s PRIMARY KEY); CREATE TABLE hits (id %s PRIMARY KEY REFERENCES users) PARTITION BY HASH (id);'
  . 'CREATE TABLE hits_0 PARTITION OF hits FOR VALUES WITH (MODULUS 1, REMAINDER 0);';
my $insert = 'WITH u AS (INSERT INTO users DEFAULT VALUES RETURNING id) INSERT INTO hits TABLE u;';
$node->sql('CREATE DATABASE whole OWNER owner TEMPLATE extension');
$node->sql(sprintf("SET ROLE owner; $tables CALL snowflake_widen(swap => false); RESET ROLE;", qw(serial integer)) . <<'SQL', 'whole');
CREATE PUBLICATION whole FOR ALL TABLES WITH (publish = 'insert, update', publish_via_partition_root);
COMMENT ON PUBLICATION whole IS '@snowflake ignore';
SQL
my $remedy = $node->sql(q{SET ROLE owner; SELECT remedy FROM snowflake_adopt_plan() WHERE kind = 'blocker'}, 'whole');
unlike($remedy, qr/snowflake_widen/, 'the list of a publication leaves unfinished work out');
$node->sql('CALL snowflake_widen_abort()', 'whole');
$subscriber->sql(sprintf($tables, qw(bigint bigint)) . "CREATE SUBSCRIPTION whole CONNECTION '" . $node->connstr('whole') =~ s/'//gr . "' PUBLICATION whole");
$subscriber->await(q{SELECT count(*) = 2 FROM pg_subscription_rel WHERE srsubstate = 'r'});
is($node->complaint("$insert $remedy $insert SET ROLE owner; SET client_min_messages = warning; CALL snowflake_adopt(); $insert", 'whole'),
	q{}, 'with its remedy, a publication of all tables lets an adoption run');
$node->wait_for_catchup('whole');
is($subscriber->sql('SELECT count(*) FROM users JOIN hits USING (id)'), 3, 'and its subscriber gets every row');
is($node->sql('SELECT pubinsert, pubdelete, pubviaroot FROM pg_publication', 'whole'), 't|f|t', 'as the publication had it');

unlike(slurp_file($subscriber->logfile), qr/ERROR/, 'the subscriber has met no error');

done_testing();
