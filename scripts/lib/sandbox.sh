# shellcheck shell=bash
# A temporary copy of PostgreSQL with the extension in it, and servers that
# live there.  They listen on no port, and all is removed on exit.
#
# Needs $root (the project) and $PG_CONFIG.  Sets $work, $tree and $stage.

# The server refuses to run as root.
as_server_user() {
	if ((EUID == 0)); then
		HOME=$work USER=nobody LOGNAME=nobody \
			setpriv --reuid=nobody --regid="$(id -g nobody)" --clear-groups "$@"
	else
		"$@"
	fi
}

hand_to_server_user() { ((EUID != 0)) || chown -hR nobody: "$@"; }

remove_sandbox() {
	local pidfile
	cd /
	while IFS= read -r pidfile; do
		as_server_user "$stage_bin/pg_ctl" stop -s -m immediate -D "${pidfile%/*}" >/dev/null 2>&1 || true
	done < <(find "$work" -name postmaster.pid 2>/dev/null)
	rm -rf "$work"
}

close_sandbox() {
	trap '' INT TERM HUP
	kill -KILL "$watcher" 2>/dev/null || true
	remove_sandbox
}

# TMPDIR may be closed to the server's user, or not suit a socket's name.
temporary_parent() {
	local parent=${TMPDIR:-/tmp} work=/
	if [[ $parent =~ ^/[[:alnum:]/._-]{1,40}$ ]] && as_server_user test -x "$parent" -a -d "$parent"; then
		echo "$parent"
	else
		echo /tmp
	fi
}

open_sandbox() {
	local name
	work=$(mktemp -d "$(temporary_parent)/snowflake.XXXXXX")
	tree=$work/tree
	stage=$work/stage
	stage_bin=$stage$("$PG_CONFIG" --bindir)

	# No trap runs when the script is killed outright, so something must watch.
	(
		trap '' INT TERM HUP
		while kill -0 $$; do sleep 1; done
		remove_sandbox
	) </dev/null >/dev/null 2>&1 &
	watcher=$!
	disown "$watcher"
	trap close_sandbox EXIT
	trap 'exit 129' HUP
	trap 'exit 130' INT
	trap 'exit 143' TERM

	# Nothing in the environment may lead a client to another server.
	for name in $(compgen -e); do
		[[ $name != PG[A-Z]* ]] || unset "$name"
	done
	export PGHOST=$work PGPORT=5432 PGUSER=postgres PGDATABASE=postgres
	export TMPDIR=$work PATH=$stage_bin:$PATH LC_ALL=C
}

# copy_postgres PG_CONFIG: an installation works wherever its parts keep their
# relative places.
copy_postgres() {
	local bindir dir program
	bindir=$("$1" --bindir)
	mkdir -p "$stage$bindir"
	for program in postgres initdb psql pgbench pg_{ctl,config,controldata,resetwal,basebackup,rewind,isready,dump,dumpall,restore,upgrade,waldump} vacuumdb; do
		[[ ! -x $bindir/$program ]] || cp "$bindir/$program" "$stage$bindir/"
	done
	for dir in "$("$1" --pkglibdir)" "$("$1" --sharedir)"; do
		mkdir -p "$stage$dir"
		cp -RP "$dir/." "$stage$dir/"
	done
	chmod -R u+w "$stage"

	# A release that is installed on this machine must not stand in for this one.
	rm -f "$stage$("$1" --sharedir)"/extension/snowflake{.control,--*}

	# Not so conda's, which has its prefix written into each program, with
	# padding after it for a longer one.
	if [[ $("$stage$bindir/pg_config" --sharedir) != "$stage"/* ]]; then
		OLD=${bindir%/bin} ADD=$stage perl -0777 -pi -e \
			'my $room = length $ENV{ADD}; s/(\Q$ENV{OLD}\E[^\0]*\0)\0{$room}/$ENV{ADD}$1/g' "$stage$bindir"/*
	fi
}

# install_extension PG_CONFIG DIRECTORY: build there, and install into the copy.
install_extension() {
	local make=(make -s -C "$2" PG_CONFIG="$1")
	say "Building for $("$1" --version)"
	{ "${make[@]}" clean && "${make[@]}" -j4 && "${make[@]}" install DESTDIR="$stage"; } >&2 ||
		die "the build failed."
}

# Builds in a copy of the project, which the server's user can read.
build_sandbox() {
	open_sandbox
	mkdir "$tree"
	tar -C "${root:?}" --exclude=.git --exclude=test-logs --exclude=node_modules --exclude="${work##*/}" -cf - . | tar -C "$tree" -xf -
	chmod -R u+w "$tree"
	copy_postgres "$PG_CONFIG"
	install_extension "$PG_CONFIG" "$tree"
	hand_to_server_user "$work"
	cd "$tree" || exit
}

# start_server NAME PORT [SETTING...]: the port only names its socket.
start_server() {
	local data=$work/$1 log=$work/$1.log port=$2
	shift 2
	as_server_user initdb -D "$data" -U postgres -A trust -E UTF8 --no-sync >/dev/null
	printf '%s\n' "listen_addresses = ''" "unix_socket_directories = '$work'" "port = $port" "$@" \
		>>"$data/postgresql.conf"
	as_server_user pg_ctl start -s -w -D "$data" -l "$log" </dev/null ||
		die "the server did not start: $(cat "$log")"
}

# sql [PSQL OPTION...]: run standard input or -c, and stop at an error.
sql() { psql -X -q -v ON_ERROR_STOP=1 -P pager=off "$@"; }
