# The recipe for PostGraphile.
use strict;
use warnings;

use Snowflake::Recipe;
use Test::More;

my $node = Snowflake::Recipe::create_node();
my $graphile = Snowflake::Recipe->for_javascript(node => $node, name => 'postgraphile', heading => 'PostGraphile');

# It asks the manual's middleware over HTTP, on a socket of its own.
my $connect = <<'JS';
import { createServer, request } from "node:http";
import { json } from "node:stream/consumers";
import { middleware } from "./graphql.mjs";
const socketPath = `${process.pid}.socket`;
await new Promise((listening) => createServer(middleware).listen(socketPath, listening));
async function run(query) {
  const options = { socketPath, path: "/graphql", method: "POST", headers: { "Content-Type": "application/json" } };
  const { data, errors } = await json(await new Promise((answered) => request(options, answered).end(JSON.stringify({ query }))));
  if (errors) console.error(errors);
  return data;
}
JS

$graphile->add_file('use.mjs', $connect . <<'JS');
console.log(JSON.stringify(await run(`mutation { createOrder(input: {order: {item: "tea"}}) { order { id } } }`)));
console.log(JSON.stringify(await run(`query { allOrders(orderBy: ID_DESC, first: 3) { nodes { id } } }`)));
console.log((await run(`{ __schema { mutationType { fields { name } } } }`)).__schema.mutationType.fields.some(({ name }) => /snowflake/i.test(name)));
process.stdout.write("", () => process.exit());
JS

# A cursor holds an ID too.  The first line with an odd ID is loaded as the page after the line that follows it.
$graphile->add_javascript_application('shop.mjs', $connect . <<'JS');
async function insert(items) {
  const { id } = (await run(`mutation { createOrder(input: {order: {}}) { order { id } } }`)).createOrder.order;
  await run(`mutation { addLines(input: {orderId: "${id}", items: ${JSON.stringify(items)}}) { clientMutationId } }`);
}
const load = {
  relation: async () => (await run(`{ allOrders { nodes { linesByOrderId { nodes { id item } } } } }`)).allOrders.nodes[0].linesByOrderId.nodes,
  json: async () => JSON.parse((await run(`{ allOrders { nodes { summary } } }`)).allOrders.nodes[0].summary),
  async cursor() {
    const { edges } = (await run(`{ allLines(orderBy: ID_DESC) { edges { cursor node { id item } } } }`)).allLines;
    const odd = edges.findLastIndex(({ node }) => BigInt(node.id) % 2n);
    const { nodes } = (await run(`{ allLines(orderBy: ID_DESC, first: 1, after: "${edges[odd - 1].cursor}") { nodes { id } } }`)).allLines;
    return [{ item: edges[odd].node.item, id: nodes[0]?.id ?? 0 }];
  },
};
const remove = (id) => run(`mutation { deleteLineById(input: {id: "${id}"}) { clientMutationId } }`);
JS

$graphile->install_in_own_schema;
$graphile->sql(Snowflake::Recipe::readme_tables() . <<'SQL');
CREATE FUNCTION add_lines(order_id bigint, items text[]) RETURNS void
LANGUAGE sql AS 'INSERT INTO lines (order_id, item) SELECT order_id, unnest(items)';
CREATE FUNCTION orders_summary(parent orders) RETURNS json STABLE RETURN (SELECT json_agg(lines) FROM lines WHERE order_id = parent.id);
SQL
my $answers = $graphile->output(qw(node use.mjs));
my $id = $graphile->sql('SELECT id FROM orders');
is($answers, <<"JSON", 'postgraphile: it sends the exact ID as a string, and offers none of our functions');
{"createOrder":{"order":{"id":"$id"}}}
{"allOrders":{"nodes":[{"id":"$id"}]}}
false
JSON
$graphile->deletes_ok([ 'relation in a browser', 'json in a browser', 'cursor in a browser' ], qw(node shop.mjs));

done_testing();
