import pg from 'pg';

/** The rows of one statement, on a connection of its own. */
export async function queryAt(url, sql) {
  const client = new pg.Client(url);
  await client.connect();
  return (await client.query(sql).finally(() => client.end())).rows;
}
