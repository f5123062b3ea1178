# The extension's lease and mark, as a model.
use strict;
use warnings;

use Snowflake::Model qw(check_model);

check_model('extension', 12);
