-- Every message names the numbers and a remedy.
LOAD 'snowflake';
SET snowflake.epoch = 'twitter';
SET snowflake.layout = '';

SET snowflake.epoch = '1401277473';
SET snowflake.epoch = '01/02/2015';
SET snowflake.layout = '43/10/12';
SELECT snowflake_to_timestamp(1, 'now');
SELECT snowflake_to_timestamp(1, 'twitter', '41/10');

SELECT snowflake_to_timestamp(-1);
SELECT snowflake_to_timestamp(9223372036854775807, '0', '62/0/1');
SELECT snowflake_compose('0044-03-15 12:00Z BC', 0, 0);
SELECT snowflake_compose('infinity', 0, 0);
SELECT snowflake_compose('2020-01-01Z', 0, 4096);

SELECT snowflake_lastval();
SET snowflake.node_id = -1;
SELECT snowflake_nextval();
SELECT problem FROM snowflake_status;
SET snowflake.node_id = 1024;
SELECT snowflake_nextval();
SET snowflake.node_id = 1;

BEGIN READ ONLY;
SELECT problem FROM snowflake_status;
SELECT snowflake_nextval();
ROLLBACK;

SELECT snowflake_nextval() > 0 AS recorded;
SET snowflake.epoch = 'discord';
SELECT snowflake_nextval();
