# A table that pg_partman splits by its key has to leave pg_partman before it is converted.
use strict;
use warnings;

use Snowflake::Node;
use Test::More;

my $node = Snowflake::Node->create('main', real_clock => 1, conf => 'client_min_messages = warning');
$node->sql(<<'SQL');
CREATE ROLE guest;
CREATE SCHEMA partman;
CREATE EXTENSION pg_partman SCHEMA partman;
CREATE TABLE events (id bigserial PRIMARY KEY) PARTITION BY RANGE (id);
CREATE TABLE visits (id bigserial, day date NOT NULL DEFAULT current_date, PRIMARY KEY (id, day)) PARTITION BY RANGE (day);
SELECT format('SELECT partman.create_parent(%L, %L, p_interval => %L, p_type => %L)', parent, control, step,
			  CASE WHEN extversion < '5' THEN 'native' ELSE 'range' END)
FROM pg_extension, (VALUES ('public.events', 'id', '1000'), ('public.visits', 'day', '1 day')) AS kept (parent, control, step)
WHERE extname = 'pg_partman' \gexec
SQL

my $findings = q{SELECT message FROM snowflake_adopt_plan() WHERE kind IN ('blocker', 'risk') AND message !~ 'belongs to'};
like($node->sql("SET ROLE $_; $findings"), qr/\ATable public.events is kept by pg_partman.*out of pg_partman first[^\n]*\z/,
	"$_ is told to take the table out, and nothing of one that is split by time")
  for qw(postgres guest);

is($node->complaint(<<'SQL'), q{}, "after the remedy, the tables are converted and pg_partman's job goes on");
SELECT remedy FROM snowflake_adopt_plan() \gexec
SELECT snowflake_setup();
SELECT snowflake_create_partitions('events', now(), now() + '2 days', '1 day');
CALL snowflake_adopt();
INSERT INTO events DEFAULT VALUES;
INSERT INTO visits DEFAULT VALUES;
SELECT partman.run_maintenance();
SQL

done_testing();
