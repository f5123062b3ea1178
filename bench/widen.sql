-- :rows orders for bench/widen, and two children with a fifth as many rows each.
CREATE TABLE orders (id serial, account integer, total numeric(10, 2), created_at timestamptz DEFAULT now(), address text);
CREATE TABLE items (id serial, order_id integer, quantity integer DEFAULT 1);
CREATE TABLE notes (id serial, order_id integer, body text DEFAULT 'Leave it at the door.');

INSERT INTO orders (account, total, address) SELECT n % 99991, n % 9973 / 100.0, md5(n::text) FROM generate_series(1, :rows) n;
INSERT INTO items (order_id) SELECT generate_series(1, :rows, 5);
INSERT INTO notes (order_id) SELECT generate_series(1, :rows, 5);

ALTER TABLE orders ADD PRIMARY KEY (id);
ALTER TABLE items ADD PRIMARY KEY (id), ADD FOREIGN KEY (order_id) REFERENCES orders ON UPDATE CASCADE ON DELETE CASCADE;
ALTER TABLE notes ADD PRIMARY KEY (id), ADD FOREIGN KEY (order_id) REFERENCES orders ON UPDATE CASCADE ON DELETE CASCADE;
CREATE INDEX ON orders (account);
CREATE INDEX ON items (order_id);
CREATE INDEX ON notes (order_id);
VACUUM (FREEZE, ANALYZE);
