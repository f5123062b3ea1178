# shellcheck shell=bash
# Count the instructions of the SQL edition's whole statements, from parsing to commit.  Needs a sandbox.
#
# A restart would make the first ID wait out the mark, so this is a server with a postmaster, and each count comes from a
# new connection.  Under callgrind a statement takes longer than a tick, so each insert opens one.  For the same reason
# the clock is stopped 5 ms after an ID, to stand for a database in use.  Readings of the clock are not counted.

# count_parts STATEMENTS...: print the instructions of each argument but the first, which warms the connection up.
count_parts() {
	local part pid
	pid=$(printf '%s;\nSHOW port;\n' "SELECT 'pid ' || pg_backend_pid(); $1" "${@:2}" |
		sql -At -p $((PGPORT + 2)) | sed -n 's/^pid //p')
	for ((part = 2; part <= $#; part++)); do
		awk '/^totals:/ { print $2 }' "${work:?}/statements.$pid.$part"
	done
}

hundred_times() { for _ in {1..100}; do echo "$1;"; done; }

# count_statements INSTALLER: print lines of a measure, a contender and its instructions.
count_statements() {
	local data=${work:?}/statements clock=$work/statements/clock port=$((PGPORT + 2)) counts
	local row='FROM decoded WHERE id = 2138171874117423105'
	local decode="SELECT snowflake_to_timestamp(id) $row"
	local shift="SELECT to_timestamp(((id >> 22) + 1288834974657) / 1000.0::float8) $row"

	start_server statements "$port" 'fsync = off' 'jit = off' 'autovacuum = off' "timezone = 'UTC'"
	"$1" | sql -p "$port" -f - >/dev/null
	sql -p "$port" >/dev/null <<-'END'
		SELECT snowflake_setup(1);
		CREATE TABLE by_sql (id bigint PRIMARY KEY DEFAULT snowflake_nextval(), n integer);
		CREATE TABLE by_bigserial (id bigserial PRIMARY KEY, n integer);
		CREATE TABLE decoded (id bigint PRIMARY KEY, n integer);
		INSERT INTO decoded SELECT 2138171874117423104 + n, n FROM generate_series(1, 1000) n;
		VACUUM ANALYZE;
	END
	as_server_user pg_ctl stop -s -D "$data"

	echo +0 >"$clock"
	as_server_user env TZ=UTC LD_PRELOAD="$(find_faketime)" FAKETIME_TIMESTAMP_FILE="$clock" FAKETIME_NO_CACHE=1 DONT_FAKE_MONOTONIC=1 \
		valgrind -q --tool=callgrind --callgrind-out-file="$data.%p" --toggle-collect=PostgresMain --toggle-collect=gettimeofday \
		--dump-before=GetPGVariable postgres -D "$data" >"$data.log" 2>&1 &
	until pg_isready -q -p "$port"; do
		kill -0 "$!" || die "the server did not start under callgrind: $(cat "$data.log")"
		sleep 0.2
	done

	mapfile -t counts < <(count_parts "$decode; $shift" "$(hundred_times "$decode")" "$(hundred_times "$shift")")
	printf 'decode %s %d\n' sql $((counts[0] / 100)) shift $((counts[1] / 100))

	mapfile -t counts < <(count_parts "PREPARE by_sql AS INSERT INTO by_sql (n) VALUES (0);
		PREPARE by_bigserial AS INSERT INTO by_bigserial (n) VALUES (0);
		$(hundred_times 'EXECUTE by_bigserial; EXECUTE by_sql')" "$(hundred_times 'EXECUTE by_sql')" "$(hundred_times 'EXECUTE by_bigserial')")
	printf 'tick %s %d\n' sql $((counts[0] / 100)) bigserial $((counts[1] / 100))

	sleep 1.1
	echo "first quiet $(count_parts '' 'SELECT snowflake_nextval()')"
	sleep 1.1
	sql -At -p "$port" -c "SELECT snowflake_to_timestamp(snowflake_id())::timestamp + interval '5.5 ms'" >"$clock.new"
	mv "$clock.new" "$clock"
	echo "first busy $(count_parts '' 'SELECT snowflake_nextval()')"
	as_server_user pg_ctl stop -s -m immediate -D "$data"
}
