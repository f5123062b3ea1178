# shellcheck shell=bash
# Count instructions, which unlike times do not vary between runs.  Needs a sandbox.

# count_instructions SERVER FUNCTION STATEMENT...: print how many each statement
# spends inside that C function, on a server that is stopped.
count_instructions() {
	local data=${work:?}/$1 function=$2 counts=$work/callgrind part
	shift 2
	rm -f "$counts"*
	printf '%s\nSELECT pg_backend_pid()\n' 'SELECT' "$@" |
		as_server_user valgrind -q --tool=callgrind --callgrind-out-file="$counts" --toggle-collect="$function" \
			--dump-before=pg_backend_pid postgres --single -D "$data" -c exit_on_error=on postgres >/dev/null

	# Each part ends at a mark, and the first holds only the start.
	for ((part = 2; part <= $# + 1; part++)); do
		awk '/^totals:/ { print $2 }' "$counts.$part"
	done
}
