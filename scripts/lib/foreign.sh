# shellcheck shell=bash
# Debian's PostgreSQL for another release or processor, unpacked and not installed.
#
# Needs packages.sh.  The machine's own apt state is only read.

# debian_source FIELD: a fact about where this machine gets Debian's packages.
debian_source() {
	apt-get indextargets --format "\$($1)" 'Label: Debian' 'Component: main' 2>/dev/null | sort | head -n 1 | grep .
}

# download_postgres DIRECTORY ARCHITECTURE MAJOR SUITE...: the last suite is preferred for the server.
download_postgres() (
	local state=$1 architecture=$2 major=$3 mirror suite libraries
	local apt=(apt-get -qq -o Dir::Etc::SourceList="$state/sources.list" -o Dir::Etc::SourceParts="$state/none"
		-o Dir::State="$state" -o Dir::State::Status="$state/status" -o Dir::Cache="$state"
		-o APT::Architecture="$architecture" -o APT::Architectures="$architecture" -o APT::Sandbox::User="$(id -un)")

	mirror=$(debian_source REPO_URI) && mkdir -p "$state"/{lists/partial,archives/partial,none} && cd "$state" || exit
	: >status
	for suite in "${@:4}"; do
		echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $suite main"
	done >sources.list
	"${apt[@]}" update --error-on=any || exit
	"${apt[@]}" download -t "$suite" libpq5 postgresql-{,client-,server-dev-}"$major" || exit

	# Of what those depend on, only the libraries are wanted: the rest is Perl and all of LLVM.
	mapfile -t libraries < <(for archive in ./*.deb; do dpkg-deb -f "$archive" Depends; done |
		grep -oP '(^|, )\Kz?lib(?!pq|llvm)[^ ,]+')
	"${apt[@]}" install -y --download-only --no-install-recommends "${libraries[@]}" libssl-dev libc6-dev &&
		mv archives/*.deb .
)

# starter PATH_TO_FOREIGN PROGRAM [EMULATOR]: a script that runs the program with its own loader and libraries.
starter() {
	cat <<END
#!/bin/sh
own=\${0%/*}/$1
exec ${3:-} "\$own/ld.so" --library-path "\$own" --argv0 "\$0" "\$own/bin/$2" "\$@"
END
}

# unpack_postgres ARCHIVES PREFIX MAJOR [EMULATOR]: all that the programs need goes into the
# server's library folder, so that a copy of the installation works wherever it is put.
unpack_postgres() {
	local prefix=$2 home=$2/usr/lib/postgresql/$3 emulator=${4:-} file
	local own=$home/lib/foreign regress=$home/lib/pgxs/src/test/regress/pg_regress

	mkdir -p "$own" "$prefix/lib"
	for file in "$1"/*.deb; do dpkg -x "$file" "$prefix"; done
	find "$prefix"{,/usr}/lib -maxdepth 2 -path '*-linux-*/*.so.*' -exec cp -Pt "$own" {} +
	mv "$own"/ld-linux* "$own/ld.so"
	mv "$home/bin" "$own"
	for file in "$own"/bin/*; do
		starter ../lib/foreign "${file##*/}" "$emulator" | install -D /dev/stdin "$home/bin/${file##*/}"
	done
	mv "$regress" "$own/bin"
	starter ../../../../foreign pg_regress "$emulator" | install /dev/stdin "$regress"
}
