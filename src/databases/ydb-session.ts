import { readFileSync } from 'node:fs';
import { type DescMessage, fromBinary, type MessageShape } from '@bufbuild/protobuf';
import { type Operation, StatusIds_StatusCode as Status } from '@ydbjs/api/operation';
import {
  CreateSessionResultSchema,
  DescribeTableResultSchema,
  ExecuteQueryResultSchema,
  TableServiceDefinition,
} from '@ydbjs/api/table';
import { AccessTokenCredentialsProvider } from '@ydbjs/auth/access-token';
import { StaticCredentialsProvider } from '@ydbjs/auth/static';
import { Driver } from '@ydbjs/core';
import { MINUTE, SECOND } from '../units.js';
import { nameOfType, type TypedValue } from './ydb-values.js';

const TRANSIENT_STATUSES = [
  Status.ABORTED,
  Status.UNAVAILABLE,
  Status.OVERLOADED,
  Status.TIMEOUT,
  Status.BAD_SESSION,
  Status.SESSION_EXPIRED,
  Status.SESSION_BUSY,
  Status.UNDETERMINED,
];
/** gRPC's CANCELLED, DEADLINE_EXCEEDED, RESOURCE_EXHAUSTED, INTERNAL and UNAVAILABLE. */
const TRANSIENT_TRANSPORT = [1, 4, 8, 13, 14];

/** The SDK resolves a call whose operation has failed, so every answer is checked for this. */
class OperationError extends Error {
  readonly code: number;

  constructor({ status, issues }: Pick<Operation, 'status' | 'issues'>) {
    const flatten = (list: typeof issues): string[] =>
      list.flatMap((issue) => [issue.message, ...flatten(issue.issues)]);
    super([Status[status], ...flatten(issues)].filter(Boolean).join(': '));
    this.code = status;
  }
}

export function isTransient(error: unknown): boolean {
  const { code = 0, name = '' } = error as { code?: number; name?: string };
  return (
    TRANSIENT_STATUSES.includes(code) ||
    TRANSIENT_TRANSPORT.includes(code) ||
    /^(?:Abort|Timeout)Error$/.test(name)
  );
}

/** A session of YDB's table service. No call is retried here, and each has a deadline. */
export class YdbSession {
  private readonly driver: Driver;
  private readonly service;
  private sessionId = '';

  constructor(url: URL) {
    const { env } = process;
    const certificates = env.YDB_SSL_ROOT_CERTIFICATES_FILE;
    // The login has its own channel, which is in clear text unless it is given these.
    const secureOptions =
      url.protocol === 'grpcs:'
        ? { ca: certificates ? readFileSync(certificates) : undefined }
        : undefined;
    const username = decodeURIComponent(url.username) || env.YDB_STATIC_CREDENTIALS_USER;
    const password =
      decodeURIComponent(url.password) || (env.YDB_STATIC_CREDENTIALS_PASSWORD ?? '');
    const token = env.YDB_ACCESS_TOKEN_CREDENTIALS;
    const endpoint = `${url.protocol}//${url.host}`;
    const login = username
      ? new StaticCredentialsProvider({ username, password }, endpoint, secureOptions)
      : undefined;
    this.driver = new Driver(endpoint + url.pathname + url.search, {
      credentialsProvider:
        login ?? (token ? new AccessTokenCredentialsProvider({ token }) : undefined),
      secureOptions,
      'ydb.sdk.discovery_timeout_ms': 5 * SECOND,
      // A failed rediscovery would be an unhandled rejection. Each retry discovers afresh instead.
      'ydb.sdk.discovery_interval_ms': 2 ** 31 - 1,
    });
    this.service = () => this.driver.createClient(TableServiceDefinition);
  }

  async open(): Promise<void> {
    await this.driver.ready();
    this.sessionId = resultOf(
      await this.service().createSession({}, deadline()),
      CreateSessionResultSchema,
    ).sessionId;
  }

  pathOf(table: string): string {
    return table.startsWith('/') ? table : `${this.driver.database.replace(/\/$/, '')}/${table}`;
  }

  /** The types by column. Empty if there is no such table. */
  async describe(table: string): Promise<Map<string, string>> {
    const response = await this.service().describeTable(
      { sessionId: this.sessionId, path: this.pathOf(table) },
      deadline(),
    );
    if (response.operation?.status === Status.SCHEME_ERROR) return new Map();
    return new Map(
      resultOf(response, DescribeTableResultSchema).columns.map(({ name, type }) => [
        name,
        nameOfType(type),
      ]),
    );
  }

  async define(yqlText: string): Promise<void> {
    check(
      await this.service().executeSchemeQuery({ sessionId: this.sessionId, yqlText }, deadline()),
    );
  }

  /** Runs a query in the transaction with that id, or begins one. Gives its rows and the id. */
  async query(
    text: string,
    parameters: Record<string, TypedValue>,
    transaction: { id?: string; commit: boolean },
  ) {
    const txSelector = transaction.id
      ? ({ case: 'txId', value: transaction.id } as const)
      : ({
          case: 'beginTx',
          value: { txMode: { case: 'serializableReadWrite', value: {} } },
        } as const);
    const request = {
      sessionId: this.sessionId,
      txControl: { txSelector, commitTx: transaction.commit },
      query: { query: { case: 'yqlText', value: text } } as const,
      parameters,
    };
    const { resultSets, txMeta } = resultOf(
      await this.service().executeDataQuery(request, deadline()),
      ExecuteQueryResultSchema,
    );
    return { rows: resultSets[0]?.rows ?? [], id: transaction.id ?? txMeta?.id };
  }

  async commit(txId: string): Promise<void> {
    check(await this.service().commitTransaction({ sessionId: this.sessionId, txId }, deadline()));
  }

  async bulkUpsert(table: string, rows: TypedValue): Promise<void> {
    check(await this.service().bulkUpsert({ table: this.pathOf(table), rows }, deadline()));
  }

  /** The server reaps the session once it has been idle. */
  close(): void {
    this.driver.close();
  }
}

function deadline(): { signal: AbortSignal } {
  return { signal: AbortSignal.timeout(2 * MINUTE) };
}

function check({ operation }: { operation?: Operation }): Operation {
  if (operation?.status === Status.SUCCESS) return operation;
  throw new OperationError(operation ?? { status: Status.STATUS_CODE_UNSPECIFIED, issues: [] });
}

function resultOf<Schema extends DescMessage>(
  response: { operation?: Operation },
  schema: Schema,
): MessageShape<Schema> {
  return fromBinary(schema, check(response).result?.value ?? new Uint8Array(0));
}
