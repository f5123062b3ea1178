# The SQL edition's counter and claims, as a model.
use strict;
use warnings;

use Snowflake::Model qw(check_model);

check_model('sql_edition', 24);
