# shellcheck shell=bash disable=SC2154,SC2034
# The end of bench/widen: a table of 100 partitions, beside a plain one with the same rows.

# events ROWS PARTITIONS: the key is the partition key, and the last partition takes the new rows.
events() {
	rows=$(($1 - 8))
	new_model "events_$1_$2" 'CREATE EXTENSION snowflake' "
		CREATE TABLE events (id serial PRIMARY KEY, account integer, hits integer DEFAULT 0, note text)
			$( (($2 == 0)) || echo 'PARTITION BY RANGE (id)');
		CREATE INDEX ON events (account);
		SELECT format('CREATE TABLE events_%s PARTITION OF events FOR VALUES FROM (%s) TO (%s)', n, n * size,
					  CASE WHEN n + 1 < $2 THEN ((n + 1) * size)::text ELSE 'MAXVALUE' END)
		FROM generate_series(0, $2 - 1) n, div($1, greatest($2, 1)) AS size \gexec
		INSERT INTO events (account, note) SELECT n % 1000, md5(n::text) FROM generate_series(1, $1) n;
		VACUUM ANALYZE events"
	add_script 5 'SELECT hits FROM events WHERE id = :id'
	add_script 2 'INSERT INTO events (account) VALUES (:id % 1000)'
	add_script 2 'UPDATE events SET hits = hits + 1 WHERE id = :id'
	add_script 1 'DELETE FROM events WHERE id = :id'
	turns widening 'CALL snowflake_widen()'
}

rate=1000
events 1000000 0
events 1000000 100
echo "| Longest read with 100 partitions, beside none, ms | $(ratio events_1000000_100 events_1000000_0 5) |"
echo "| Time for their million rows, s | $(ratio events_1000000_100 events_1000000_0 2) |"
events 5000000 100
echo "| Memory with 5 million rows in 100 partitions, beside a million, MB | $(ratio events_5000000_100 events_1000000_100 4) |"
