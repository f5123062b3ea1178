# Seeded random queries on creation time, over the tables of t/queries/tables.sql.
#
# Every source has the columns id, tenant, n, ref (an ID, or NULL) and created_at.
# A query's rows never depend on its plan: where LIMIT might cut through a tie,
# it returns only its sort keys.
package Snowflake::Queries;

use strict;
use warnings;

use POSIX qw(strftime);
use Snowflake::Random qw(draw pick);
use Time::Local qw(timegm_modern);

# A zone, and a moment at which its offset changes.
my @CHANGES = (
	[ 'America/Havana', '2023-11-05 05:00' ],
	[ 'America/Havana', '2023-03-12 05:00' ],
	[ 'America/New_York', '2023-11-05 06:00' ],
	[ 'America/St_Johns', '2010-11-07 02:31' ],
	[ 'America/Sao_Paulo', '2017-10-15 03:00' ],
	[ 'America/Sao_Paulo', '2018-02-18 02:00' ],
	[ 'Australia/Lord_Howe', '2023-09-30 15:30' ],
	[ 'Pacific/Apia', '2011-12-30 10:00' ],
	[ 'Europe/Moscow', '2014-10-25 22:00' ]);
my @OTHER_ZONES = ('UTC', 'Asia/Kathmandu', 'Pacific/Kiritimati', 'Europe/Paris', 'AAA-23BBB+23,J309/1,J310/3', 'AAA0BBB-100,J308,J310');
my @VIEWS = qw(plain_v typed_v ranged_v fallback_v nested_v inherited_v indexed_v guarded_v barrier_v arms_v far_v shards_v);
my @TABLES = qw(plain typed ranged fallback nested inherited indexed guarded far shards);
my @UNITS = qw(milliseconds second minute hour hour day day day Days week month quarter year decade century millennium);
my @PLANNER_SETTINGS = (
	(map { "enable_$_ = off" } qw(seqscan seqscan sort sort bitmapscan hashjoin mergejoin hashagg material memoize)),
	'enable_partitionwise_join = on', 'enable_partitionwise_aggregate = on', 'constraint_exclusion = on',
	'parallel_setup_cost = 0; SET min_parallel_table_scan_size = 0; SET min_parallel_index_scan_size = 0');

# The query that is being made.
my ($change, $aliases, @arguments);

sub change_times
{
	return map { $_->[1] } @CHANGES;
}

sub chance
{
	my ($probability) = @_;
	return draw(1) < $probability;
}

# Call one of several makers.
sub one_of
{
	my @makers = @_;
	return pick(@makers)->();
}

sub zone
{
	return chance(0.8) ? $change->[0] : pick(@OTHER_ZONES);
}

sub zone_argument
{
	return chance(0.85) ? value('text', zone()) : pick(q{'MSK'}, q{'CET'}, q{'pst'}, q{'UTC+3'});
}

# A literal, a parameter or a subquery.
sub value
{
	my ($type, $text) = @_;
	my $literal = (defined $text ? "'$text'" : 'NULL') . "::$type";

	return $literal if chance(0.55);
	return "(SELECT $literal)" if chance(0.25);
	push @arguments, $literal;
	return q{$} . @arguments . "::$type";
}

# On or beside the half hours around the change, where the rows are.
sub near_change
{
	my ($type) = @_;
	my ($year, $month, $day, $hour, $minute) = $change->[1] =~ /\d+/g;
	my $time = timegm_modern(0, $minute, $hour, $day, $month - 1, $year) + 1800 * int(pick(4, 12, 100) * (draw(2) - 1));

	return strftime('%F', gmtime $time) if $type eq 'date' || chance(0.25);
	return strftime('%F %T', gmtime $time) . pick(q{}, q{}, q{}, '.001', '.000001') . ($type eq 'timestamptz' ? 'Z' : q{});
}

sub moment
{
	my ($type) = @_;

	return near_change($type) if chance(0.96);
	return pick(undef, 'infinity', '-infinity', '1969-12-31', '4713-01-01 BC', $type eq 'date' ? '5874897-12-31' : '294276-12-01');
}

sub bound
{
	my ($others) = @_;
	my $type = pick(qw(timestamptz timestamptz timestamp date));

	return value($type, moment($type)) if !@{$others} || chance(0.2);
	my $other = pick(@{$others});
	return pick(time_of($other), time_of($other), time_of($other) . '::date', time_of($other) . " + interval '1 hour'", dated(time_of($other)));
}

sub time_of
{
	my ($alias) = @_;
	return pick(
		("$alias.created_at") x 4,
		("snowflake_to_timestamp($alias.id)", "snowflake_to_timestamp($alias.id, 'twitter')") x 3,
		"snowflake_to_timestamp($alias.ref)", "snowflake_to_timestamp($alias.ref, 'twitter')",
		"snowflake_to_timestamp($alias.id, CASE WHEN $alias.n % 2 = 0 THEN 'twitter' ELSE 'discord' END)");
}

sub dated
{
	my ($time) = @_;
	my $unit = pick(@UNITS);
	my $result = one_of(
		(sub { "($time)::date" }) x 2,
		sub { "($time)::timestamp" },
		(sub { "date_trunc('$unit', $time)" }) x 2,
		sub { "date_trunc('$unit', ($time)::timestamptz, ${\ zone_argument()})" },
		(sub { "(($time) AT TIME ZONE ${\ zone_argument()})" }) x 2,
		sub { "(($time) AT TIME ZONE interval '${\ pick('5:45', '-8 hours', '30 hours')}')" });

	return chance(0.35) ? dated($result) : $result;
}

sub comparison
{
	my ($subject, $bound) = @_;
	my $operator = pick(qw(< <= = >= >));

	return one_of(
		(sub { "$subject $operator " . $bound->() }) x 3,
		sub { $bound->() . " $operator $subject" },
		sub { "$subject ${\ pick('BETWEEN', 'BETWEEN SYMMETRIC', 'NOT BETWEEN')} " . $bound->() . ' AND ' . $bound->() });
}

sub age
{
	my ($time, $others) = @_;
	my $from = @{$others} ? time_of(pick(@{$others})) : value('timestamptz', near_change('timestamptz'));
	my @spans = ('1 day', '-1 day', '24 hours', '90 minutes', '0', '1 month -29 days', '-25 hours', '178000000 years', undef);

	return comparison(pick("$from - $time", "$time - $from"), sub { value('interval', pick(@spans)) });
}

sub keyset
{
	my ($alias, $time, $others) = @_;
	my ($operator, $start) = (pick(qw(< >)), bound($others));
	my ($key, $cursor) = @{ pick([ "$alias.n", int draw(600) ], [ "$alias.id", "snowflake_from_timestamp('$change->[1]Z') + 1" ]) };

	return one_of(
		sub { "($time, $key) $operator${\ pick(q{}, q{=})} ($start, $cursor)" },
		sub { "($start, $cursor) $operator ($time, $key)" },
		sub { "($time $operator $start OR ($time = $start AND $key $operator $cursor))" },
		sub { "(($key $operator $cursor AND $time = ${\ bound($others)}) OR $start $operator $time)" });
}

# On one source, maybe against others.
sub condition
{
	my ($alias, @others) = @_;
	my $time = time_of($alias);
	my $bound = sub { bound(\@others) };

	return one_of(
		(sub { comparison($time, $bound) }) x 4,
		(sub { comparison(dated($time), $bound) }) x 6,
		(sub { age($time, \@others) }, sub { keyset($alias, $time, \@others) }) x 2,
		sub { pick("$alias.tenant = 1", "$alias.n % 3 = 0", "$alias.id IS NOT NULL", "$time IS NOT NULL", "$time IS NULL") },
		sub { pick("($time IS NULL OR ${\ comparison($time, $bound)})", "NOT (${\ comparison($time, $bound)} AND $time IS NOT NULL)") },
		sub { '(' . condition($alias, @others) . ') ' . pick('IS NOT TRUE', 'IS NULL') },
		sub { 'NOT (' . condition($alias, @others) . ')' },
		map { my $word = $_; sub { '(' . condition($alias, @others) . " $word " . condition($alias, @others) . ')' } } qw(AND AND OR OR));
}

sub where
{
	my @aliases = @_;
	return chance(0.25) ? q{} : 'WHERE ' . condition(@aliases);
}

sub columns
{
	my ($alias) = @_;
	return join ', ', map { "$alias.$_" } qw(id tenant n ref created_at);
}

# The sort keys, and the same with their directions.
sub ordering
{
	my ($alias) = @_;
	my ($time, $direction) = (time_of($alias), pick(q{}, ' DESC'));
	my @keys = @{ pick([$time], [$time], [ $time, "$alias.id" ], [ $time, "$alias.n" ], [ "$alias.tenant", $time ], [ $time, "$alias.id", "$alias.n" ]) };

	return (join(', ', @keys), join ', ', map { $_ . (chance(0.85) ? $direction : pick(' DESC', ' NULLS FIRST', ' DESC NULLS LAST')) } @keys);
}

sub limit
{
	return pick(1, 3, 20, 200);
}

# A FROM item and its alias.  A small one keeps a join cheap.
sub source
{
	my ($small) = @_;
	my $alias = 's' . ++$aliases;

	return ("few_v $alias", $alias) if $small;
	return (pick(@VIEWS) . " $alias", $alias) if chance(0.75);

	my ($from, $inner) = source();
	my $select = 'SELECT ' . columns($inner) . " FROM $from";
	my $body = one_of(
		sub { "$select " . where($inner) . pick(q{}, ' OFFSET 0', ' ORDER BY ' . (ordering($inner))[1]) },
		sub { "$select " . where($inner) . ' ORDER BY ' . (ordering($inner))[1] . " FETCH FIRST ${\ limit()} ROWS WITH TIES" },
		sub { "WITH c AS ${\ pick(q{}, 'MATERIALIZED')} ($select ${\ where($inner)}) TABLE c" },
		sub { 'SELECT *, snowflake_to_timestamp(id) AS created_at FROM ' . pick('ONLY inherited', 'plain TABLESAMPLE BERNOULLI (50) REPEATABLE (1)') },
		(sub { my ($other, $as) = source(); "$select ${\ pick(q{}, where($inner))} ${\ pick(('UNION ALL') x 3, 'UNION', 'EXCEPT', 'INTERSECT ALL')} SELECT ${\ columns($as)} FROM $other" }) x 2);
	return ("($body) $alias", $alias);
}

# A FROM clause of one to three sources, and their aliases.
sub joined
{
	my ($from, @aliases) = source();

	for my $position (1 .. pick(0, 0, 0, 1, 1, 1, 2))
	{
		my ($other, $alias) = source(1);
		my $kind = pick(qw(INNER INNER LEFT RIGHT FULL));
		my @pair = @{ pick([ $alias, pick(@aliases) ], [ $aliases[0], $alias ], [ $aliases[0], $alias ]) };
		my $equality = one_of(
			sub { time_of($pair[0]) . ' = ' . time_of($pair[1]) },
			sub { time_of($pair[0]) . '::date = ' . time_of($pair[1]) . '::date' },
			sub { "$pair[0].ref = $pair[1].id" });
		my $on = $kind eq 'FULL' || $position > 1 || chance(0.3) ? $equality . pick(q{}, ' AND ' . condition(@pair)) : condition(@pair);

		$from = chance(0.5) ? "($from $kind JOIN $other ON $on)" : "($other $kind JOIN $from ON $on)";
		push @aliases, $alias;
	}
	return ($from, @aliases);
}

sub filtered
{
	my ($from, @aliases) = joined();
	my $alias = pick($aliases[0], @aliases);

	return ("FROM $from " . where($alias, chance(0.2) ? grep { $_ ne $alias } @aliases : ()), $alias, @aliases);
}

sub extremes
{
	my ($alias) = @_;
	return join ', ', map { pick(qw(min max)) . '(' . pick((time_of($alias)) x 5, "$alias.id", 'DISTINCT ' . time_of($alias)) . ')' } 1 .. pick(1, 1, 2);
}

sub with_subquery
{
	my ($few, $outer) = source(1);
	my ($from, $inner) = source();
	my $time = time_of($inner);
	my $body = "FROM $from WHERE " . pick(condition($inner, $outer), condition($outer, $inner), "$inner.tenant = $outer.tenant AND " . condition($inner));
	my ($keys, $order) = ordering($inner);

	return pick(
		"SELECT $outer.id FROM $few WHERE ${\ pick(q{}, 'NOT')} EXISTS (SELECT $body)",
		"SELECT $outer.id FROM $few WHERE ${\ time_of($outer)} ${\ pick('IN', 'NOT IN')} (SELECT $time $body)",
		"SELECT $inner.id FROM $from WHERE EXISTS (SELECT FROM $few WHERE ${\ condition($inner, $outer)})",
		"SELECT $outer.id, (SELECT ${\ pick(qw(min max))}($time) $body) FROM $few",
		"SELECT $outer.id, l FROM $few LEFT JOIN LATERAL (SELECT $keys $body ORDER BY $order LIMIT 3) l ON true");
}

sub modifying
{
	my ($few, $other) = source(1);
	my $table = pick(@TABLES);
	my $statement = pick(
		"DELETE FROM $table t WHERE " . condition('t'),
		"UPDATE $table t SET n = -n WHERE " . condition('t'),
		"DELETE FROM $table t USING $few WHERE " . condition('t', $other));

	return $statement =~ s/\bt\.created_at/snowflake_to_timestamp(t.id)/gr . ' RETURNING t.id, t.n';
}

# The text, and whether the order of its rows counts.
sub statement
{
	return with_subquery() if chance(0.2);
	return modifying() if chance(0.05);

	my ($body, $alias, @aliases) = filtered();
	my ($keys, $order) = ordering($alias);
	my $ids = join ', ', map { "$_.id" } @aliases;
	my $group = pick("$alias.tenant", time_of($alias), time_of($alias) . '::date');

	return one_of(
		(sub { "SELECT $ids $body" }) x 4,
		(sub { ("SELECT $keys $body ORDER BY $order LIMIT ${\ limit()}" . pick(q{}, ' OFFSET 2'), 1) }) x 4,
		sub { ("SELECT ${\ pick(q{}, 'DISTINCT')} $keys $body ORDER BY $order", 1) },
		sub { "SELECT $ids $body ORDER BY $order FETCH FIRST ${\ limit()} ROWS WITH TIES" },
		sub { ("SELECT DISTINCT ON (${\ ($keys =~ s/, $alias\.(?:id|n)\b//gr)}) $keys $body ORDER BY $order", 1) },
		sub { "SELECT $ids, rank() OVER w, count(*) OVER w $body WINDOW w AS (${\ pick(q{}, qq{PARTITION BY $alias.tenant})} ORDER BY $order)" },
		(sub { 'SELECT ' . extremes($alias) . " $body" }) x 2,
		sub { 'SELECT ' . extremes($alias) . pick(', count(*)', " FILTER (WHERE ${\ condition($alias)})") . " $body HAVING max(${\ time_of($alias)}) > ${\ bound([])}" },
		sub { "SELECT $group, ${\ extremes($alias)}, count(*) $body GROUP BY ${\ pick($group, qq{ROLLUP ($group)})}" });
}

# A hash of sql, the arguments for its parameters, whether it is ordered, and the settings to run it under.
sub make_query
{
	($change, $aliases, @arguments) = (pick(@CHANGES), 0);
	my ($sql, $ordered) = statement();
	my @settings = ("timezone = '${\ zone()}'", 'plan_cache_mode = ' . pick(qw(force_generic_plan force_custom_plan)));

	push @settings, pick(@PLANNER_SETTINGS) for 1 .. pick(0, 1, 2, 3);
	return { sql => $sql, arguments => [@arguments], ordered => $ordered, settings => \@settings };
}

1;
