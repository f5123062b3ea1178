# shellcheck shell=bash
# Count instructions, which unlike times do not vary between runs.  Needs a sandbox.

# count_instructions SERVER FUNCTION STATEMENT...: print how many each statement
# spends inside that C function, on a server that is stopped.
count_instructions() {
	local data=${work:?}/$1 function=$2 counts=$work/callgrind part
	shift 2
	rm -f "$counts"*

	# With each block mapped on its own, malloc's cost does not depend on what came before.
	printf '%s\nSHOW port\n' 'SELECT' "$@" |
		GLIBC_TUNABLES=glibc.malloc.mmap_threshold=0 as_server_user valgrind -q --tool=callgrind --callgrind-out-file="$counts" --toggle-collect="$function" \
			--dump-before=GetPGVariable postgres --single -D "$data" -c log_checkpoints=off postgres >/dev/null 2>"$counts.log"
	! grep -E 'ERROR|FATAL' "$counts.log" >&2 || die 'a statement failed while its instructions were counted.'

	# Each part ends at a mark, and the first holds only the start.
	for ((part = 2; part <= $# + 1; part++)); do
		awk '/^totals:/ { print $2 }' "$counts.$part"
	done
}
