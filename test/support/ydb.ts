import { promisify } from 'node:util';
import grpc from '@grpc/grpc-js';
import protos from 'ydb-sdk-proto';

const { Ydb } = protos;
const { StatusCode } = Ydb.StatusIds;
const { PrimitiveTypeId } = Ydb.Type;
const WIRE_FIELDS = {
  UTF8: 'textValue',
  STRING: 'bytesValue',
  BOOL: 'boolValue',
  INT32: 'int32Value',
  UINT32: 'uint32Value',
  INT64: 'int64Value',
  UINT64: 'uint64Value',
  TIMESTAMP: 'uint64Value',
  FLOAT: 'floatValue',
  DOUBLE: 'doubleValue',
};

function fail(status, message) {
  throw Object.assign(new Error(message), { status: StatusCode[status] });
}

function refuse(code, details) {
  throw { transport: { code: grpc.status[code], details } };
}

export const REFUSALS = {
  schemaQuota: () =>
    fail('GENERIC_ERROR', 'Request exceeded a limit on the number of schema operations'),
  throughput: () => refuse('RESOURCE_EXHAUSTED', 'Too many requests'),
  tooLarge: () => refuse('RESOURCE_EXHAUSTED', 'Received message larger than max (9 vs. 8)'),
  unavailable: () => fail('UNAVAILABLE', 'the node is shutting down'),
};

/**
 * A stand-in for a YDB database that decodes with the official protocol definitions. It knows
 * only the statements that clfexport sends, and aborts a transaction if another has committed.
 */
export class YdbStandIn {
  tables = new Map();
  definitions = [];
  /** The rows in each upsert. */
  upserts = [];
  /** Statuses for the next upserts to fail with. */
  failures = [];
  /** Each call that has arrived, as `{ name, port, request, token }`. */
  calls = [];
  /** Sees each call first, and may throw one of `REFUSALS`. */
  onCall = () => {};
  /** With a password, calls need the token of the latest login. */
  password = undefined;
  logins = 0;
  /** The servers by port, and the ports that discovery tells of. */
  nodes = new Map();
  advertised = [];
  transactions = [];
  commits = 0;

  /** Starts and advertises a node, and gives its port. */
  async addNode(credentials = grpc.ServerCredentials.createInsecure()) {
    const server = new grpc.Server({ 'grpc.max_receive_message_length': 64 * 2 ** 20 });
    const node = { server, port: 0 };
    this.serve(node, 'Auth', { Login: (request) => this.login(request) });
    this.serve(node, 'Discovery', {
      ListEndpoints: () =>
        Ydb.Discovery.ListEndpointsResult.create({
          endpoints: this.advertised.map((port) => ({ address: '127.0.0.1', port, nodeId: port })),
        }),
    });
    this.serve(node, 'Table', {
      CreateSession: () => Ydb.Table.CreateSessionResult.create({ sessionId: `${node.port}` }),
      DescribeTable: ({ path }) => this.describe(path),
      ExecuteSchemeQuery: ({ yqlText }) => this.define(yqlText),
      ExecuteDataQuery: (request) => this.query(request),
      CommitTransaction: ({ txId }) => this.commit(txId),
      BulkUpsert: ({ table, rows }) => this.bulkUpsert(table, rows),
    });
    node.port = await promisify(server.bindAsync.bind(server))('127.0.0.1:0', credentials);
    this.nodes.set(node.port, server);
    this.advertised.push(node.port);
    return node.port;
  }

  stop() {
    for (const server of this.nodes.values()) server.forceShutdown();
  }

  /** What `loadingInto` needs, for a table that is reached through `url`. */
  target(url, table = 'logs/t') {
    const rows = () => [...(this.tables.get(table)?.rows.values() ?? [])];
    return { args: ['--to', url, '--table', table], rows, count: () => rows().length };
  }

  callsOf(...names) {
    return this.calls.filter(({ name }) => names.includes(name));
  }

  /** As the server does with those that have been open for minutes. */
  expireTransactions() {
    this.transactions.fill(undefined);
  }

  table(path) {
    return (
      this.tables.get(path.replace(/^\/local\//, '')) ?? fail('SCHEME_ERROR', 'Path not found')
    );
  }

  transaction(id) {
    return this.transactions[id] ?? fail('NOT_FOUND', 'Transaction not found');
  }

  login({ password }) {
    if (password !== this.password) fail('UNAUTHORIZED', 'Invalid password');
    return Ydb.Auth.LoginResult.create({ token: `token-${++this.logins}` });
  }

  admit(name, port, { request, metadata }) {
    const [token] = metadata.get('x-ydb-auth-ticket');
    const call = { name, port, token, request: name === 'BulkUpsert' ? {} : request };
    this.calls.push(call);
    if (metadata.get('x-ydb-database')[0] !== '/local') fail('BAD_REQUEST', 'no database header');
    if (this.password && name !== 'Login' && token !== `token-${this.logins}`)
      refuse('UNAUTHENTICATED', 'Token is expired');
    this.onCall(call);
  }

  serve(node, service, methods) {
    for (const [name, handle] of Object.entries(methods)) {
      const [Request, Response] = ['Request', 'Response'].map((kind) => Ydb[service][name + kind]);
      const respond = (call, reply) => {
        try {
          this.admit(name, node.port, call);
          const message = handle(call.request);
          const result = message && {
            type_url:
              message.constructor.getTypeUrl?.() ??
              `type.googleapis.com/Ydb.${service}.${message.constructor.name}`,
            value: message.constructor.encode(message).finish(),
          };
          reply(null, { operation: { ready: true, status: StatusCode.SUCCESS, result } });
        } catch ({ transport, status = StatusCode.GENERIC_ERROR, message }) {
          reply(transport, { operation: { ready: true, status, issues: [{ message }] } });
        }
      };
      const encode = (response) => Buffer.from(Response.encode(response).finish());
      node.server.register(
        `/Ydb.${service}.V1.${service}Service/${name}`,
        respond,
        encode,
        (bytes) => Request.decode(bytes),
        'unary',
      );
    }
  }

  describe(path) {
    const columns = [...this.table(path).columns].map(([name, { type, isRequired }]) => {
      const item = { typeId: PrimitiveTypeId[type] };
      return { name, type: isRequired ? item : { optionalType: { item } } };
    });
    return Ydb.Table.DescribeTableResult.create({ columns });
  }

  define(text) {
    const [, verb, name, rest] = /^(CREATE|ALTER) TABLE `([^`]+)`(.*)/s.exec(text);
    if (verb === 'CREATE') {
      if (this.tables.has(name)) fail('SCHEME_ERROR', 'path exists');
      this.tables.set(name, {
        columns: new Map(),
        rows: new Map(),
        key: /PRIMARY KEY \((.*?)\)/.exec(rest)[1].match(/\w+/g),
      });
    }
    const { columns } = this.table(name);
    for (const [, column, type, notNull] of rest.matchAll(/`([^`]+)` (\w+)( NOT NULL)?/g)) {
      if (columns.has(column)) fail('SCHEME_ERROR', 'column already exists');
      if (!/^(?!__ydb_)[-\w]+$/.test(column) || columns.size === 200)
        fail('SCHEME_ERROR', `bad column ${column}`);
      columns.set(column, { type: type.toUpperCase(), isRequired: Boolean(notNull) });
    }
    this.definitions.push(text);
  }

  query({ query: { yqlText }, parameters, txControl }) {
    const id =
      txControl.txId || String(this.transactions.push({ seen: this.commits, changes: [] }) - 1);
    const table = this.table(/(?:FROM|JOIN|INTO) `([^`]+)`/.exec(yqlText)[1]);
    const given = parameters.$rows ? this.decode(table, parameters.$rows) : [];
    let found = [];
    if (/UPSERT/.test(yqlText)) this.transaction(id).changes.push(() => this.put(table, given));
    else if (/DELETE/.test(yqlText)) this.transaction(id).changes.push(() => table.rows.clear());
    else if (/JOIN/.test(yqlText)) found = given.flatMap(({ name }) => table.rows.get(name) ?? []);
    else found = table.rows.size > 0 ? [{}] : [];
    if (txControl.commitTx) this.commit(id);
    const rows = found.map((row) => ({
      items: Object.values(row).map((textValue) => ({ textValue })),
    }));
    return Ydb.Table.ExecuteQueryResult.create({ resultSets: [{ rows }], txMeta: { id } });
  }

  commit(id) {
    const { seen, changes } = this.transaction(id);
    if (changes.length === 0) return;
    if (seen !== this.commits++) fail('ABORTED', 'Transaction locks invalidated');
    for (const change of changes) change();
  }

  bulkUpsert(path, typed) {
    if (this.failures.length > 0) fail(this.failures.shift(), 'as the test asked');
    const rows = this.decode(this.table(path), typed);
    this.put(this.table(path), rows);
    this.upserts.push(rows.length);
  }

  put(table, rows) {
    for (const row of rows) table.rows.set(table.key.map((name) => row[name]).join(), row);
  }

  decode({ columns }, { type, value }) {
    const members = type.listType.item.structType.members.map(
      ({ name, type: { optionalType, typeId } }) => {
        const column = columns.get(name);
        const matches = column?.type === PrimitiveTypeId[optionalType?.item.typeId ?? typeId];
        if (!matches || (optionalType && column.isRequired)) fail('BAD_REQUEST', `type of ${name}`);
        return { name, type: column.type };
      },
    );
    const cellOf = (item, { name, type }) => {
      if (item.value === 'nullFlagValue') return null;
      if (item.value !== WIRE_FIELDS[type]) fail('BAD_REQUEST', `value of ${name}`);
      const cell = item[item.value];
      if (type === 'TIMESTAMP') return new Date(Number(cell) / 1000);
      return type === 'STRING' ? String(cell) : /64/.test(type) ? Number(cell) : cell;
    };
    return value.items.map(({ items }) =>
      Object.fromEntries(members.map((member, i) => [member.name, cellOf(items[i], member)])),
    );
  }
}
