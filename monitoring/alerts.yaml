# Prometheus rules for the metrics of queries.yaml.

groups:
  - name: snowflake
    rules:
      - alert: SnowflakeCannotIssue
        expr: pg_snowflake_problem == 1
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: Inserts are failing. Call snowflake_id() to see the cause and the remedy.

      # With snowflake.max_drift, add that to the threshold.
      - alert: SnowflakeClockBehind
        expr: pg_snowflake_clock_behind_seconds > 2
        for: 1m
        labels:
          severity: warning
        annotations:
          summary: The clock is behind IDs that were issued. Correct it, and have NTP slew it.

      - alert: SnowflakeRefusals
        expr: max without (datname) (increase(pg_snowflake_refusals_total[10m])) > 0
        labels:
          severity: warning
        annotations:
          summary: Calls were refused, because the clock stepped back or a tick was full.

      - alert: SnowflakeFormatEnds
        expr: pg_snowflake_seconds_left < 2 * 365 * 86400
        labels:
          severity: warning
        annotations:
          summary: The ID format ends within two years.

      - alert: SnowflakePartitionsRunOut
        expr: pg_snowflake_partitions_seconds_left < 2 * 86400
        for: 1m
        labels:
          severity: warning
        annotations:
          summary: A table has partitions for less than two days. Check the job that calls snowflake_create_partitions().

      - alert: SnowflakeKeyRunsOut
        expr: pg_snowflake_keys_used > 0.75
        for: 1m
        labels:
          severity: warning
        annotations:
          summary: A key has used three quarters of its room. See snowflake_keys(), and then snowflake_adopt_plan().

      # Only NaN, which stands for NULL, differs from itself.
      - alert: SnowflakeKeyNotMonitored
        expr: count without (key, limited_by) (pg_snowflake_keys_used != pg_snowflake_keys_used)
        for: 1m
        labels:
          severity: warning
        annotations:
          summary: The exporter cannot tell how full some keys are. Grant its role SELECT on their sequences.

      - alert: SnowflakeNotMonitored
        expr: pg_exporter_last_scrape_error == 1
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: A query of the exporter fails, so the other alerts may be silent. See its log, and its role's search_path.
