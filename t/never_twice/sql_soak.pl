# The soak, on the SQL edition.
# Takes long.
use strict;
use warnings;

use Snowflake::SqlEdition;

local $ENV{SOAK_EDITION} = 'sql';
local $ENV{SOAK_FAULTS} = $ENV{SOAK_FAULTS} // 4;
require "$ENV{TESTDIR}/t/never_twice/soak.pl";    ## no critic (RequireBarewordIncludes)
