# shellcheck shell=bash
# Find out which packages are missing, and install them on Debian and Ubuntu.

missing_packages=()

say() { printf '%s\n' "$*" >&2; }

die() {
	say "error: $*"
	exit 1
}

has() { command -v "$1" >/dev/null; }

exists() { compgen -G "$1" >/dev/null; }

# need PACKAGE PROBE...: note the package unless the probe succeeds.
need() {
	local package=$1
	shift
	[[ " ${missing_packages[*]} " == *" $package "* ]] || "$@" >/dev/null 2>&1 || missing_packages+=("$package")
}

as_root() {
	if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

can_install() { has apt-get && { ((EUID == 0)) || has sudo; }; }

# Run apt-get as root, and print what it says.  On a machine that has just started, another apt often
# has one of the locks, and apt-get's own timeout covers only dpkg's.
patient_apt() {
	local output status tries
	for ((tries = 0; tries < 600; tries++)); do
		status=0
		output=$(as_root env LC_ALL=C DEBIAN_FRONTEND=noninteractive NEEDRESTART_SUSPEND=1 apt-get "$@" 2>&1) || status=$?
		[[ $status != 0 && $output == *'Could not get lock'* ]] || break
		((tries > 0)) || say 'Waiting up to ten minutes for another apt to finish.'
		sleep 1
	done
	printf '%s' "$output"
	return "$status"
}

update_package_lists() {
	local output
	[[ -n ${lists_updated:-} ]] || output=$(patient_apt update -qq) ||
		say "$output"$'\n'"Could not update the package lists; trying those at hand."
	lists_updated=yes
}

install_missing() {
	((${#missing_packages[@]} > 0)) || return 0
	# By default, asking for the headers upgrades the server that shares their source.
	local apt=(install -y -qq --no-install-recommends --no-upgrade
		-o APT::Get::Upgrade-By-Source-Package=false "${missing_packages[@]}")
	local conf=/etc/postgresql-common/createcluster.d/zz-snowflake-no-cluster.conf
	local output status=0

	has apt-get ||
		die "install what Debian calls ${missing_packages[*]}, then try again."
	can_install ||
		die "packages are missing, and there is no sudo. As root, run: apt-get install ${missing_packages[*]}"

	say "Installing ${missing_packages[*]}"
	update_package_lists

	# Upgrading a server's package would restart that server.  A CI machine
	# has none that matters.
	output=$(apt-get "${apt[@]}" --simulate 2>&1) || die "apt cannot install them: $output"
	if [[ ${CI:-} != true ]] && grep -Eq '^Inst postgresql-([0-9]+|common) \[' <<<"$output"; then
		die "that would upgrade this machine's PostgreSQL. When it suits you, run: apt-get install ${missing_packages[*]}"
	fi

	# A newly installed server package would create a cluster and start it.
	as_root install -D -m 644 /dev/stdin "$conf" <<<'create_main_cluster = false'
	output=$(patient_apt "${apt[@]}") || status=$?
	as_root rm -f "$conf"
	((status == 0)) || die "apt could not install them: $output"
	missing_packages=()
}

# install_from_conda DIRECTORY PACKAGE...
install_from_conda() {
	has micromamba || die "this needs micromamba, to fetch ${*:2} from conda-forge. Install it, and try again."
	say "Fetching ${*:2}"
	micromamba create -q -y -p "$1" --override-channels -c conda-forge "${@:2}" >&2
}

# unpack_packages DIRECTORY PACKAGE...: installed, these would start services that listen on every address.
unpack_packages() {
	local archive
	has apt-get || die "this needs Debian's packages ${*:2}."
	! can_install || apt-cache show "${@:2}" >/dev/null 2>&1 || update_package_lists
	mkdir -p "$1"
	(cd "$1" && apt-get download -qq -o APT::Sandbox::User="$(id -un)" "${@:2}")
	for archive in "$1"/*.deb; do dpkg -x "$archive" "$1"; done
}

# The major version of PostgreSQL that this system's packages hold.
packaged_major() {
	local depends
	depends=$(apt-cache depends postgresql 2>/dev/null) || true
	if [[ -z $depends ]] && can_install; then
		update_package_lists
		depends=$(apt-cache depends postgresql)
	fi
	if [[ $depends =~ postgresql-([0-9]+) ]]; then echo "${BASH_REMATCH[1]}"; else echo NN; fi
}

has_header() { cc -E - <<<"#include <$1>"; }

# Set PG_CONFIG, pg_major and package_major, and note what a build and a
# server need.  package_major is the version to ask apt for.
need_postgres() {
	local bindir='' includedir=''

	if [[ -n ${PG_CONFIG:-} ]]; then
		has "$PG_CONFIG" || die "PG_CONFIG is \"$PG_CONFIG\", which is not a program. Give the path of a pg_config, or unset it."
		PG_CONFIG=$(realpath -s "$(command -v "$PG_CONFIG")")
	elif pg_config --version >/dev/null 2>&1; then
		PG_CONFIG=$(command -v pg_config)
	fi

	if [[ -n ${PG_CONFIG:-} ]]; then
		[[ $("$PG_CONFIG" --version) =~ ^PostgreSQL\ ([0-9]+) ]] ||
			die "$PG_CONFIG does not answer as a pg_config does."
		pg_major=${BASH_REMATCH[1]}
		bindir=$("$PG_CONFIG" --bindir)
		includedir=$("$PG_CONFIG" --includedir-server)
	else
		pg_major=$(packaged_major)
		PG_CONFIG=/usr/lib/postgresql/$pg_major/bin/pg_config
	fi
	[[ $pg_major == NN ]] || ((pg_major >= 14 && pg_major <= 19)) ||
		die "snowflake supports PostgreSQL 14 to 19, not $pg_major. Point PG_CONFIG at one of those."

	if [[ -z $bindir || $bindir == /usr/lib/postgresql/* ]] || ! has apt-get; then
		package_major=$pg_major
		need "postgresql-$pg_major" test -x "$bindir/initdb"
		need "postgresql-server-dev-$pg_major" test -f "$includedir/postgres.h"
	else
		# shellcheck disable=SC2034 # for the scripts that source this
		package_major=$(packaged_major)
		[[ -x $bindir/initdb && -f $includedir/postgres.h ]] ||
			die "the PostgreSQL of $PG_CONFIG has no server or no headers. Install them, or point PG_CONFIG at another."
	fi
	need gcc has cc
	need make has make
	need libc6-dev has_header stdio.h
	need libssl-dev has_header openssl/evp.h
}

# The first file that matches: this PostgreSQL's own, else any packaged one.
find_first() {
	local pattern
	for pattern; do
		compgen -G "$pattern" | sort -V | tail -n 1 | grep . && return
	done
	return 1
}

find_faketime() {
	find_first {/usr/lib/'*',/usr/lib,/usr/lib64,/usr/local/lib}/faketime/libfaketime.so.1
}
