# Print the definitions of the last file, after those of the other files' helpers and types that they need.
# A definition runs from its CREATE to the next one.

function need(text,   name) {
	while (match(text, /snowflake_private[.][a-z_]+/)) {
		name = substr(text, RSTART + 18, RLENGTH - 18)
		text = substr(text, RSTART + RLENGTH)
		if (!(name in needed)) {
			needed[name] = 1
			need(definitions[name])
		}
	}
}

/^[ \t]*--/ { next }
FILENAME == ARGV[ARGC - 1] { last_file = last_file $0 "\n"; next }
/^CREATE / { current = $3; sub(/[(].*/, "", current); names[++count] = current }
{ definitions[current] = definitions[current] $0 "\n" }

END {
	need(last_file)
	for (i = 1; i <= count; i++)
		if (names[i] in needed && !printed[names[i]]++)
			printf "%s", definitions[names[i]]
	printf "%s", last_file
}
