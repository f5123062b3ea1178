# Print SQL without its comments and its spare spaces.  Quoted text stays as it is, apart from bodies in $$.

# The spaces around an operator go, unless another operator follows.
function tighten(code,   done) {
	gsub(/, /, ",", code)
	while (match(code, / (:=|=|<>|<=|>=|<|>|<<|>>|[|][|]|[-+]) ([^-+~]|$)/)) {
		done = done substr(code, 1, RSTART - 1)
		code = substr(code, RSTART + 1)
		done = done substr(code, 1, index(code, " ") - 1)
		code = substr(code, index(code, " ") + 1)
	}
	return done code
}

# The COMMENT on a helper is for readers of the source too.
/^COMMENT ON (FUNCTION|PROCEDURE) / && ($4 !~ /^@extschema@/ || $4 ~ /_internal_/) { in_comment = 1 }
in_comment { in_comment = !/';$/; next }

# These are the defaults.
/LANGUAGE (sql|plpgsql) / && closer == "" { gsub(/ VOLATILE| PARALLEL UNSAFE/, "") }

{
	rest = $0
	line = ""
	if (closer == "")
		sub(/^[ \t]+/, "", rest)
	while (rest != "") {
		if (closer != "") {
			size = index(rest, closer) ? index(rest, closer) + length(closer) - 1 : length(rest)
			line = line substr(rest, 1, size)
			closer = index(rest, closer) ? "" : closer
			rest = substr(rest, size + 1)
		} else if (match(rest, /'|"|[$][a-z]+[$]|[ \t]*--/)) {
			opener = substr(rest, RSTART, RLENGTH)
			code = substr(rest, 1, RSTART - 1)
			rest = opener ~ /--/ ? "" : substr(rest, RSTART + RLENGTH)
			closer = opener ~ /--/ ? "" : opener
			line = line tighten(code) closer
		} else {
			line = line tighten(rest)
			rest = ""
		}
	}
	if (line != "" || closer != "")
		print line
}
