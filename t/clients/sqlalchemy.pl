# The recipe for SQLAlchemy with Alembic.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Recipe;
use Test::More;

my $node = Snowflake::Recipe::create_node();
my $python = "$ENV{PYTHON_BIN}/python";
my $alchemy = Snowflake::Recipe->new(node => $node, name => 'sqlalchemy', heading => 'SQLAlchemy', language => 'python');
my $key = $alchemy->quote('models.py', qr/^ +(id: .*)/m);
my $for_browser = $alchemy->{snippets}[0] =~ s/Order/Line/r;
my @alembic = ($python, '-m', 'alembic');
my $engine = <<'PYTHON';
from sqlalchemy import create_engine, delete, select
from sqlalchemy.orm import Session, selectinload
from models import *
engine = create_engine("postgresql+psycopg://")
PYTHON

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
$alchemy->add_file('models.py', <<"PYTHON");

from sqlalchemy import ForeignKey
from sqlalchemy.orm import relationship
Order.lines = relationship("Line")

class Line(Base):
    __tablename__ = "lines"
    $key
    order_id: Mapped[int] = mapped_column(ForeignKey("orders.id"))
    item: Mapped[str]
PYTHON
$alchemy->add_file('use.py', $engine . <<'PYTHON');
session = Session(engine)
one, many = Order(item="tea"), [Order(item="milk") for _ in range(5000)]
session.add(one)
session.flush()
session.add_all(many)
session.flush()
newest = session.scalars(select(Order).order_by(Order.created_at.desc(), Order.id.desc()).limit(3)).all()
print(one.id, *[order.id for order in many])
print(*[order.id for order in newest])
session.commit()
PYTHON
$alchemy->add_file('shop.py', $engine . <<"PYTHON");
import json, sys
load = {
    "relation": lambda: [vars(line) for line in session.scalar(select(Order).options(selectinload(Order.lines))).lines],
    "json": lambda: session.scalar(select(func.jsonb_agg(Line.__table__.table_valued()))),
}

def answer(request):
    match request.split():
        case "insert", *items:
            session.add(Order(item="tea", lines=[Line(item=item) for item in items]))
        case "remove", way, item:
            session.execute(delete(Line).filter_by(id=next(line["id"] for line in load[way]() if line["item"] == item)))
        case "send", "json":
            $for_browser
            return json.dumps(for_browser)
        case "delete", id:
            session.execute(delete(Line).filter_by(id=int(json.loads(id))))

for request in sys.stdin:
    with Session(engine) as session, session.begin():
        reply = answer(request)
    print(reply, flush=True)
PYTHON
$alchemy->add_file('clean.py', "${engine}Base.metadata.drop_all(engine)\nBase.metadata.create_all(engine)\n");
$alchemy->run_ok(@alembic, @{$_}) for [qw(upgrade head)], [qw(revision --autogenerate)], [qw(upgrade head)];
like($alchemy->output(@alembic, 'check'), qr/\ANo new upgrade operations/, 'sqlalchemy: Alembic finds no drift');
$alchemy->usage_ok(5, $python, 'use.py');
$alchemy->clean_up_ok($python, 'clean.py');
$alchemy->deletes_ok([ 'relation', 'json', 'json in a browser' ], $python, 'shop.py');

my ($as_it_is) = slurp_file('docs/frameworks.md') =~ /`op.get_bind\(\)(.*?)`/;
$alchemy->sql('DROP TABLE orders, lines; DROP EXTENSION snowflake');
$alchemy->add_file('edition.sql', (run_command(['scripts/sql-edition']))[0]);
$alchemy->add_file('edition.py', qq{${engine}script = open("edition.sql").read()\nwith engine.begin() as connection:\n    connection$as_it_is\n});
$alchemy->run_ok($python, 'edition.py') if $node->pg_version >= 15;

done_testing();
