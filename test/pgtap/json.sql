-- Keeping IDs whole on their way to JavaScript.
-- For both editions.
\ir setup.psql
SELECT plan(14);

SELECT is(snowflake_json_safe(doc::jsonb, keys::text[])::text, safe::jsonb::text, name) FROM (VALUES
	('an ID becomes a string', '{"id": 1541815603606036480}', '{}', '{"id": "1541815603606036480"}'),
	('the limit is 2^53 - 1, either way', '[9007199254740991, 9007199254740992, -9007199254740991, -9007199254740992]', '{}',
	 '[9007199254740991, "9007199254740992", -9007199254740991, "-9007199254740992"]'),
	('at any depth', '{"a": [{"b": [[1e20]]}], "c": {}}', '{}', '{"a": [{"b": [["100000000000000000000"]]}], "c": {}}'),
	('a bare number too', '9007199254740993', '{}', '"9007199254740993"'),
	('whole values are integers, and fractions are not', '[9007199254740993.00, 9007199254740993.5, 1.50]', '{}', '["9007199254740993", 9007199254740993.5, 1.50]'),
	('other values stay', '[null, true, "9007199254740993", [], {}]', '{}', '[null, true, "9007199254740993", [], {}]'),
	('a bare string stays', '"x"', '{x}', '"x"'),
	('a named key takes small integers too', '{"id": 7, "n": 7, "ID": 7, "o": {"id": 0}}', '{id,NULL,other}', '{"id": "7", "n": 7, "ID": 7, "o": {"id": "0"}}'),
	('and all below it, but not what follows', '[{"ids": [1, {"ids": 2, "zzzz": 3}, 4.5, null], "zzzz": 5}, 6]', '{ids}',
	 '[{"ids": ["1", {"ids": "2", "zzzz": "3"}, 4.5, null], "zzzz": 5}, 6]'),
	('text that looks like JSON is left alone', '{"a\":": "\\", "b": "\": 9007199254740993}", "c\\": 1, "d": [2]}', ARRAY['c\']::text,
	 '{"a\":": "\\", "b": "\": 9007199254740993}", "c\\": "1", "d": [2]}'),
	('a named key ends with its object', '[{"id": {"id": 1, "xy": 2}}, 3, {"a": {"id": 4}, "b": 5}]', '{id}',
	 '[{"id": {"id": "1", "xy": "2"}}, 3, {"a": {"id": "4"}, "b": 5}]'),
	('a value is no key', '["id", 1, {"k": "id", "n": 2}]', '{id}', '["id", 1, {"k": "id", "n": 2}]')
) AS cases (name, doc, keys, safe);
SELECT is(snowflake_json_safe(NULL), NULL, 'NULL stays NULL');

CREATE TABLE deep AS SELECT (repeat('[', 3000) || repeat(']', 3000))::jsonb AS doc;
SET LOCAL max_stack_depth = '100kB';
SELECT matches(outcome('SELECT snowflake_json_safe(doc) FROM deep'), '^54001', 'nesting too deep for the stack is an error');

SELECT * FROM finish();
ROLLBACK;
