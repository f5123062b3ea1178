# The SQL edition's node ID, its view and the plans that hold it, as a model.
use strict;
use warnings;

use Snowflake::Model qw(check_model);

check_model('node_home', 9, 'no ID has a wrong node, and no call waits for a transaction');
