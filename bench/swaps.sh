# shellcheck shell=bash disable=SC2154,SC2034
# The rest of bench/widen: tables with long values, and with many foreign keys.  The first script of each is the read.

# new_model NAME INSTALLER STATEMENTS
new_model() {
	model=$1 scripts=()
	sql -c "CREATE DATABASE $model OWNER shop"
	sql -d "$model" -c 'GRANT CREATE ON SCHEMA public TO shop' -c 'SET ROLE shop' -c 'SET client_min_messages = error' \
		-f - >/dev/null <<<"$2;
$3"
}

# files COUNT KILOBYTES: the values are stored as they are, like images.
files() {
	rows=$(($1 - 8))
	new_model "files_$1_$2" 'CREATE EXTENSION snowflake' "
		CREATE TABLE files (id serial PRIMARY KEY, hits integer DEFAULT 0, body text);
		ALTER TABLE files ALTER body SET STORAGE EXTERNAL;
		INSERT INTO files (body) SELECT repeat(md5(n::text), $2 * 32) FROM generate_series(1, $1) n;
		VACUUM ANALYZE files"
}

turns() { for ((round = 1; round <= rounds; round++)); do turn "$@"; done >"$work/$model"; }

ratio() { awk -v a="$(figure "$1" "$3")" -v b="$(figure "$2" "$3")" 'BEGIN { printf "%s | %s | %.2f", a, b, a / b }'; }

# One UPDATE of all rows commits while the swap waits for its lock.
swap_behind_update() {
	local writer
	widening 'CALL snowflake_widen(swap => false)'
	{
		echo 'BEGIN; UPDATE files SET hits = 1;'
		sql -c "DO 'BEGIN WHILE NOT EXISTS (SELECT FROM pg_locks WHERE mode = ''AccessExclusiveLock'' AND NOT granted)
				LOOP PERFORM pg_sleep(0.001); END LOOP; END'"
		echo 'COMMIT;'
	} | in_shop -f - &
	writer=$!
	until [[ $(in_shop -c "SELECT count(*) FROM pg_stat_activity WHERE state = 'idle in transaction'") != 0 ]]; do :; done
	widening 'CALL snowflake_widen()'
	wait "$writer"
}

# Writes the plan's figure and the most that the work took, in MB.
widen_behind_snapshot() {
	local planned call
	planned=$(in_shop -c "SELECT pg_size_bytes(substring(message, 'needs up to about (\d+ \w+)')) FROM snowflake_widen_plan()" | grep .)
	in_shop -c 'BEGIN ISOLATION LEVEL REPEATABLE READ' -c 'SELECT pg_sleep(60)' >/dev/null &
	widening 'CALL snowflake_widen()' &
	call=$!
	while kill -0 "$call" 2>/dev/null; do
		in_shop -c "SELECT sum(pg_total_relation_size(oid)) FROM pg_class
					WHERE relname ~ '^snowflake_widen_' AND relkind IN ('r', 'S')"
		sleep 0.2
	done | awk -v planned="$planned" '$1 > most { most = $1 }
		END { printf "%.1f | %.1f | %.2f", most / 2^20, planned / 2^20, most / planned }' >"$work/disk"
	wait "$call"
}

printf '\n| Hard cases | This | Beside | Ratio |\n|---|---:|---:|---:|\n'
rate=1000
for kilobytes in 1024 1; do
	files 400 "$kilobytes"
	add_script 1 'SELECT hits FROM files WHERE id = :id'
	turns swap_behind_update
done
echo "| Longest read with values of 1 MB, beside 1 kB, ms | $(ratio files_400_1024 files_400_1 5) |"

# Both releases run as the SQL edition, so that one server can hold them.
if ((pg_major >= 15)) && mkdir "$work/1.2" && git -C "$root" archive 07632c4 | tar -C "$work/1.2" -xf -; then
	rows=992
	for release in "$tree" "$work/1.2"; do
		new_model "keys_${release##*[/.]}" "$("$release/scripts/sql-edition")" "
			CREATE TABLE users (id serial PRIMARY KEY, n integer);
			INSERT INTO users (n) SELECT generate_series(1, 1000);
			SELECT format('CREATE TABLE child%s (user_id bigint REFERENCES users)', n) FROM generate_series(1, 300) n \gexec"
		add_script 4 'SELECT n FROM users WHERE id = :id'
		add_script 1 'INSERT INTO child1 VALUES (:id)'
		turns widening 'CALL snowflake_widen()'
	done
	echo "| Longest read with 300 foreign keys, beside release 1.2, ms | $(ratio keys_tree keys_2 5) |"
fi

files 100 200
rate=30
add_script 1 'UPDATE files SET hits = hits + 1 WHERE id = :id'
turn widen_behind_snapshot >/dev/null
echo "| Disk with a snapshot open for a minute, beside the plan's figure, MB | $(<"$work/disk") |"

files 40 2048
add_script 1 'UPDATE files SET hits = hits + 1 WHERE id = :id'
rate=200
turns widening 'CALL snowflake_widen()'
mv "$work/$model" "$work/busy"
rate=1
turns widening 'CALL snowflake_widen()'
echo "| Time for 40 values of 2 MB with 200 updates a second, beside one, s | $(ratio busy "$model" 2) |"
