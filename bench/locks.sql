-- The tables of bench/locks, made anew before each tool.  Each client has a row of its own in each.
SET client_min_messages = warning;
DROP TABLE IF EXISTS events, orders, customers CASCADE;
CREATE TABLE customers (id serial PRIMARY KEY, visits integer DEFAULT 0);
CREATE TABLE orders (id serial PRIMARY KEY, customer_id integer REFERENCES customers, total integer DEFAULT 0);
CREATE VIEW sales AS SELECT customer_id, sum(total) FROM orders GROUP BY 1;
INSERT INTO customers SELECT FROM generate_series(1, 1000);
INSERT INTO orders (customer_id) SELECT id FROM customers;

\if :partitions
-- Today's partition is missing, and one has expired.
CREATE TABLE events (id bigint PRIMARY KEY DEFAULT snowflake_id(), order_id integer REFERENCES orders)
	PARTITION BY RANGE (id);
CREATE TABLE events_default PARTITION OF events DEFAULT;
SELECT snowflake_create_partitions('events', now() - interval '9 days', now() - interval '8 days', '1 day');
\else
CREATE TABLE events (id serial PRIMARY KEY, order_id integer REFERENCES orders);
\endif
