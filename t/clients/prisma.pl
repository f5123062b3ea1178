# The recipe for Prisma's client.  Prisma Migrate needs a program that no registry has.
use strict;
use warnings;

use Snowflake::Manual qw(example);
use Snowflake::Recipe;
use Test::More;

my $node = Snowflake::Recipe::create_node();
my $prisma = Snowflake::Recipe->for_javascript(node => $node, name => 'prisma', heading => 'Prisma');
my @tsx = qw(node --import tsx);
my $order = example('docs/frameworks.md', 'prisma', 'Prisma');
my ($imports, $json) = $prisma->{snippets}[0] =~ s/orders/lines/gr =~ /\A((?:import .*\n)*)((?s).*)/;
my $connect = $imports . <<'JS';
import { PrismaPg } from "@prisma/adapter-pg";
import { PrismaClient } from "./client/client.mts";
const prisma = new PrismaClient({ adapter: new PrismaPg({ allowExitOnIdle: true }) });
JS

$prisma->add_file('schema.prisma', $order =~ s/^$/  lines Line[]/mr);
$prisma->add_file('schema.prisma', $order =~ s/Order/Line/r =~ s/orders/lines/r =~ s/^$/  order_id BigInt\n  order Order \@relation(fields: [order_id], references: [id])/mr);
$prisma->add_file('schema.prisma', <<'PRISMA');
datasource db {
  provider = "postgresql"
}
generator client {
  provider = "prisma-client"
  output = "client"
  moduleFormat = "esm"
  generatedFileExtension = "mts"
  previewFeatures = ["relationJoins"]
}
PRISMA
$prisma->add_file('clean.mts', $connect . 'await prisma.order.deleteMany();');
$prisma->add_javascript_usage('use.mts', $connect . <<'JS');
const one = await prisma.order.create({ data: { item: "tea" } });
const many = await prisma.order.createManyAndReturn({ data: items.map((item) => ({ item })) });
const newest = await prisma.order.findMany({ orderBy: { id: "desc" }, take: 3 });
JS
$prisma->add_javascript_application('shop.mts', $connect . <<"JS");
const insert = (items) => prisma.order.create({ data: { lines: { createMany: { data: items.map((item) => ({ item })) } } } });
const include = async (relationLoadStrategy) => (await prisma.order.findFirst({ include: { lines: true }, relationLoadStrategy })).lines;
const load = { relation: () => include("query"), join: () => include("join"), async json() { $json return json; } };
const remove = (id) => prisma.line.deleteMany({ where: { id: BigInt(id) } });
JS

# Prisma would download the engine for migrations, which generating a client does not need.
local $ENV{PRISMA_SCHEMA_ENGINE_BINARY} = '/bin/false';
$prisma->run_ok('node', "$ENV{TESTDIR}/t/clients/node_modules/prisma/build/index.js", 'generate');
$prisma->sql('CREATE EXTENSION snowflake;' . Snowflake::Recipe::readme_tables());
$prisma->usage_ok(1, @tsx, 'use.mts');
$prisma->clean_up_ok(@tsx, 'clean.mts');
$prisma->deletes_ok([ @{ Snowflake::Recipe::every_way() }, 'join' ], @tsx, 'shop.mts');

done_testing();
