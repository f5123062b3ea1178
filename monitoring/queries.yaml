# For postgres_exporter's --extend.query-path.  The exporter's role needs the extension's schema on its search_path.

pg_snowflake:
  query: |
    SELECT current_database() AS datname,
           (problem IS NOT NULL AND NOT in_recovery)::integer AS problem,
           extract(epoch FROM clock_behind)::float8 AS clock_behind_seconds,
           (extract(epoch FROM exhausted_at) - extract(epoch FROM clock))::float8 AS seconds_left,
           issued AS issued_total,
           refusals AS refusals_total
    FROM snowflake_status
  metrics:
    - datname:
        usage: LABEL
        description: The database
    - problem:
        usage: GAUGE
        description: 1 if this is a primary that cannot issue IDs
    - clock_behind_seconds:
        usage: GAUGE
        description: How far the clock is behind the IDs that were issued
    - seconds_left:
        usage: GAUGE
        description: Time until the format ends
    - issued_total:
        usage: COUNTER
        description: IDs that this server has issued in this format, in all its databases
    - refusals_total:
        usage: COUNTER
        description: Calls in this format that would have waited too long, in all databases of the server

# Tables that are partitioned by range on a column with a Snowflake default.  A default partition does not count.
pg_snowflake_partitions:
  query: |
    WITH parent AS MATERIALIZED (
        SELECT p.partrelid::regclass AS relation
        FROM pg_partitioned_table p
             JOIN pg_attribute a ON (a.attrelid, a.attnum) = (p.partrelid, p.partattrs[0])
             JOIN pg_type t ON t.oid = a.atttypid
             LEFT JOIN pg_attrdef d ON (d.adrelid, d.adnum) = (a.attrelid, a.attnum)
        WHERE p.partstrat = 'r' AND p.partnatts = 1 AND 'bigint'::regtype IN (t.oid, t.typbasetype)
          AND coalesce(pg_get_expr(d.adbin, d.adrelid), pg_get_expr(t.typdefaultbin, 0))
              IN ('snowflake_id()', 'snowflake_nextval()')
          -- One that is itself a range of another may be past its time.
          AND NOT EXISTS (SELECT FROM pg_partition_ancestors(p.partrelid) JOIN pg_partitioned_table above ON above.partrelid = relid
                          WHERE above.partstrat = 'r' AND relid <> p.partrelid)),
    covered AS (
        SELECT relation, unnest(range_agg(tstzrange(start_at, end_at))) AS span
        FROM parent, snowflake_partitions(relation) WHERE start_at IS NOT NULL GROUP BY relation)
    SELECT current_database() AS datname, relation::text AS "table",
           extract(epoch FROM least(coalesce(upper(span), now()), now() + interval '1000 years') - now())::float8 AS seconds_left
    FROM parent LEFT JOIN (SELECT * FROM covered WHERE span @> now()) AS current USING (relation)
  metrics:
    - datname:
        usage: LABEL
        description: The database
    - table:
        usage: LABEL
        description: The partitioned table
    - seconds_left:
        usage: GAUGE
        description: Time until a new ID would find no partition

# The keys that something narrower than a bigint limits.  The end of the format has a metric of its own.
pg_snowflake_keys:
  query: |
    SELECT current_database() AS datname, format('%s.%I', relation, column_name) AS key, limited_by, used::float8
    FROM snowflake_keys()
    WHERE max_value BETWEEN -1e18 AND 1e18 AND limited_by <> 'format' AND NOT pg_is_in_recovery()
  metrics:
    - datname:
        usage: LABEL
        description: The database
    - key:
        usage: LABEL
        description: The column that a sequence or the generator feeds
    - limited_by:
        usage: LABEL
        description: The column or the sequence that runs out first
    - used:
        usage: GAUGE
        description: The share of its room that the key has used
