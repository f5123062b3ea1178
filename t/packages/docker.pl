# The commands of the Dockerfile, outside Docker.
use strict;
use warnings;

use JSON::PP qw(decode_json);
use PostgreSQL::Test::Utils;
use Snowflake::Node;
use Test::More;

my $dockerfile = slurp_file('Dockerfile');
my $directory = PostgreSQL::Test::Utils::tempdir_short();
my ($build) = $dockerfile =~ /^RUN (make .*)/m;
my (undef, @arguments) = @{ decode_json(($dockerfile =~ /^CMD (.*)/m)[0]) };

system_or_bail('sh', '-c', "mkdir $directory/source && tar --exclude=tmp_check --exclude=node_modules -cf - . | tar -C $directory/source -xf -");
command_ok([ 'sh', '-ec', "cd $directory/source && " . $build =~ s{make}{make PG_CONFIG=$ENV{PG_CONFIG}}gr =~ s{/staged}{$directory/staged}r ], 'the build runs');
command_like([ 'find', "$directory/staged", '-name', $_ ], qr/\S/, "and stages $_") for qw(snowflake.so snowflake.control snowflake--1.1.control snowflake--1.2--1.3.sql snowflake--1.3.sql);

my ($guard) = $dockerfile =~ /^RUN (.*)/m;
command_fails_like([ 'sh', '-c', "PATH=$directory; $guard" ], qr/-alpine images are not served/, 'an image without apt is refused first');

my $node = Snowflake::Node->create('main', node_id => undef, empty => 1);
$node->stop;
system_or_bail(qw(pg_ctl start -w -D), $node->data_dir, '-l', $node->logfile, '-o', "@arguments");

$node->sql('CREATE ROLE app CREATEDB; SET SESSION AUTHORIZATION app; CREATE DATABASE suite');
my (undef, $output) = $node->psql('suite', <<'SQL');
SET SESSION AUTHORIZATION app;
CREATE EXTENSION snowflake;
CREATE TABLE orders (id bigint PRIMARY KEY DEFAULT snowflake_id());
INSERT INTO orders DEFAULT VALUES;
SELECT count(setval(oid, 1)) FROM pg_class WHERE relkind = 'S';
INSERT INTO orders DEFAULT VALUES;
SELECT count(*), min(node_id) FROM orders, snowflake_decode(id);
SQL
is($output, "6\n2|1", 'a suite with no superuser gets IDs, also after it has reset every sequence');
system_or_bail(qw(pg_ctl stop -D), $node->data_dir);

done_testing();
