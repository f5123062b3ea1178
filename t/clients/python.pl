# The recipes for Django and for SQLAlchemy with Alembic.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Recipe;
use Test::More;

my $node = Snowflake::Recipe::create_node();
my $python = "$ENV{PYTHON_BIN}/python";
my $items = qq{items = ["milk"] * 5000\n};
my $print = "print(one.id, *[o.id for o in many])\nprint(*[o.id for o in newest])\n";

my $django = Snowflake::Recipe->new(node => $node, name => 'django', heading => 'Django', language => 'python', table => 'shop_order');
my @manage = ($python, '-m', 'django');
local $ENV{DJANGO_SETTINGS_MODULE} = 'settings';
$django->add_file($_, q{}) for 'shop/__init__.py', 'shop/migrations/__init__.py';
$django->add_file('settings.py', <<'PYTHON');
INSTALLED_APPS = ["shop"]
DATABASES = {"default": {"ENGINE": "django.db.backends.postgresql", "NAME": "django"}}
PYTHON
$django->add_file('use.py', "import django\ndjango.setup()\nfrom shop.models import *\n$items$django->{usage}$print");
$django->run_ok(@manage, $_) for qw(makemigrations migrate);
like($django->output(@manage, qw(makemigrations --check)), qr/\ANo changes detected/, 'django: it finds no drift');
$django->usage_ok(1, $python, 'use.py');
$django->clean_up_ok(@manage, qw(flush --no-input));

$django->add_file('shop/models.py', "\nclass Relic(models.Model):\n    id = models.BigAutoField(primary_key=True)\n");
$django->run_ok(@manage, $_) for qw(makemigrations migrate);
$django->sql("SELECT snowflake_convert('shop_relic')");
$django->run_ok(@manage, qw(flush --no-input));
like($django->output(@manage, qw(shell -v 0 -c), 'from shop.models import *; print(Relic.objects.get(id=Relic.objects.create().id).id)'),
	qr/\A\d{19}$/, 'django: a converted BigAutoField works too');

my $alchemy = Snowflake::Recipe->new(node => $node, name => 'sqlalchemy', heading => 'SQLAlchemy', language => 'python');
my @alembic = ($python, '-m', 'alembic');
my $engine = qq{from sqlalchemy import create_engine, select\nfrom models import *\nengine = create_engine("postgresql+psycopg://")\n};
$alchemy->run_ok(@alembic, qw(init migrations));
unlink "$alchemy->{folder}/migrations/env.py";
$alchemy->add_file('migrations/env.py', $engine . <<'PYTHON');
from alembic import context
with engine.begin() as connection:
    context.configure(connection=connection, target_metadata=Base.metadata, compare_server_default=True)
    context.run_migrations()
PYTHON
$alchemy->add_file('migrations/versions/first.py', <<'PYTHON');
from alembic import op
revision, down_revision = "first", None
def upgrade():
    op.execute("CREATE EXTENSION snowflake")
PYTHON
$alchemy->add_file('use.py', "${engine}from sqlalchemy.orm import Session\nsession = Session(engine)\n$items$alchemy->{usage}${print}session.commit()\n");
$alchemy->add_file('clean.py', "${engine}Base.metadata.drop_all(engine)\nBase.metadata.create_all(engine)\n");
$alchemy->run_ok(@alembic, @{$_}) for [qw(upgrade head)], [qw(revision --autogenerate)], [qw(upgrade head)];
like($alchemy->output(@alembic, 'check'), qr/\ANo new upgrade operations/, 'sqlalchemy: Alembic finds no drift');
$alchemy->usage_ok(5, $python, 'use.py');
$alchemy->clean_up_ok($python, 'clean.py');

my ($as_it_is) = slurp_file('docs/frameworks.md') =~ /`op.get_bind\(\)(.*?)`/;
$alchemy->sql('DROP TABLE orders; DROP EXTENSION snowflake');
$alchemy->add_file('edition.sql', (run_command(['scripts/sql-edition']))[0]);
$alchemy->add_file('edition.py', qq{${engine}script = open("edition.sql").read()\nwith engine.begin() as connection:\n    connection$as_it_is\n});
$alchemy->run_ok($python, 'edition.py') if $node->pg_version >= 15;

done_testing();
