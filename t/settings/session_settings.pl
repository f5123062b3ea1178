# Whatever a connection has set for itself, the functions give the same results.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Node;
use Test::More;

my $node = Snowflake::Node->create('main');

# Prints nothing whose form depends on a setting.
my $work = <<'SQL';
BEGIN;
CREATE TABLE public."it's a \ log" (id bigint) PARTITION BY RANGE (id);
SELECT count(*) FROM public.snowflake_create_partitions($$public."it's a \ log"$$, '2026-01-31 00:00Z', '2026-03-01 00:00Z', '1 month');
SELECT count(*) FROM public.snowflake_create_partitions($$public."it's a \ log"$$, '2026-02-28 00:00Z', '2026-03-02 12:00Z', '12 hours');
SELECT relname, extract(epoch FROM start_at), extract(epoch FROM end_at)
FROM public.snowflake_partitions($$public."it's a \ log"$$) JOIN pg_class c ON c.oid = partition ORDER BY 2;
CREATE TABLE public."a \ b" (id serial PRIMARY KEY);
CREATE TABLE public."c ' d" (b integer REFERENCES public."a \ b");
SELECT count(*) FROM public.snowflake_convert($$public."a \ b"$$);
INSERT INTO public."a \ b" DEFAULT VALUES RETURNING id = public.snowflake_lastval();
INSERT INTO public."c ' d" SELECT id FROM public."a \ b";
SELECT extract(epoch FROM public.snowflake_to_timestamp(1, '2020-03-04 05:06')), format FROM public.snowflake_status;
ROLLBACK;
SQL

my $expected = $node->sql($work);
like($expected, qr/\A2\n3\n(?:it's a \\ log_2026.*\n){5}\d+\nt\n/, 'with the defaults, partitions are made and a table is converted');

for my $setting (
	$node->lax_strings,
	'backslash_quote = off',
	'quote_all_identifiers = on',
	'array_nulls = off',
	'transform_null_equals = on',
	"search_path = ''",
	"datestyle = 'SQL, DMY'",
	'intervalstyle = sql_standard',
	'intervalstyle = iso_8601',
	"timezone = 'Pacific/Apia'",
	'extra_float_digits = -15',
	'bytea_output = escape',
	'plan_cache_mode = force_generic_plan',
	'plpgsql.variable_conflict = use_variable',
	"plpgsql.extra_errors = 'all'",
	'client_encoding = SJIS')
{
	my (undef, $output, $errors) = $node->psql('postgres', "SET $setting;\n$work");
	is($output . ($errors =~ /(ERROR.*)/ ? $1 : q{}), $expected, $setting);
}

done_testing();
