// DuckDB making clfexport's typed columns, in no particular order: duckdb.js OPTIONS OUTPUT
import { DuckDBInstance } from '@duckdb/node-api';

const [options, output] = process.argv.slice(2);
const LINE = String.raw`^(\S+) (\S+) (\S+) \[([^\]]+)\] "(\S+) (\S+) ([^"]+)" (\d+) (\S+) "([^"]*)" "([^"]*)"`;
const FIELDS =
  "['ip', 'logname', 'name', 'time', 'method', 'resource', 'protocol', 'status', 'size', 'referrer', 'agent']";

const connection = await (await DuckDBInstance.create(':memory:')).connect();
await connection.run(`
  SET preserve_insertion_order = false;
  COPY (
    SELECT f.ip, f.logname AS remote_logname, f.name AS remote_user,
      strptime(f.time, '%d/%b/%Y:%H:%M:%S %z')::TIMESTAMP AS "timestamp", f.method AS http_method,
      f.resource, f.protocol, f.status::INTEGER AS status, TRY_CAST(f.size AS BIGINT) AS size,
      f.referrer, f.agent AS user_agent
    FROM (
      SELECT regexp_extract(line, '${LINE}', ${FIELDS}) AS f
      FROM read_csv('*.log', columns = {line: 'VARCHAR'}, delim = '\x01', quote = '', escape = '',
        header = false, auto_detect = false)
    )
  ) TO '${output}' (${options})`);
