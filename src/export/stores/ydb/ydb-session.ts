import type { Operation } from '@ydbjs/api/operation';
import {
  CreateSessionResultSchema,
  DescribeTableResultSchema,
  ExecuteQueryResultSchema,
  TableServiceDefinition as Table,
} from '@ydbjs/api/table';
import type { Patience } from '../../ledger/store.js';
import type { FoundColumns } from '../sql/found-columns.js';
import type { YdbCluster } from './ydb-cluster.js';
import { isMissingPath, isThrottling } from './ydb-errors.js';
import type { Method } from './ydb-node.js';
import { nameOfType, resultOf, type TypedValue } from './ydb-values.js';

type Call = <Request>(method: Method<Request>, request: NoInfer<Request>) => Promise<Operation>;

/** A session of YDB's table service, on one node. The server reaps it once it has been idle. */
export class YdbSession {
  private constructor(
    private readonly call: Call,
    private readonly sessionId: string,
    private readonly database: string,
  ) {}

  /** Each call waits out throttling by itself. Starting over would spend the quota on repeats. */
  static async open(cluster: YdbCluster, patiently: Patience): Promise<YdbSession> {
    const node = await patiently(() => cluster.chooseNode(), isThrottling);
    const call: Call = (method, request) =>
      patiently(() => cluster.call(node, method, request), isThrottling);
    const { sessionId } = resultOf(await call(Table.createSession, {}), CreateSessionResultSchema);
    return new YdbSession(call, sessionId, cluster.database);
  }

  /** Empty if there is no such table. */
  async describe(table: string): Promise<FoundColumns> {
    try {
      const request = { sessionId: this.sessionId, path: this.pathOf(table) };
      const answer = await this.call(Table.describeTable, request);
      const { columns } = resultOf(answer, DescribeTableResultSchema);
      return new Map(columns.map(({ name, type }) => [name, { type: nameOfType(type) }]));
    } catch (error) {
      if (isMissingPath(error)) return new Map();
      throw error;
    }
  }

  async define(yqlText: string): Promise<void> {
    await this.call(Table.executeSchemeQuery, { sessionId: this.sessionId, yqlText });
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
    const answer = await this.call(Table.executeDataQuery, {
      sessionId: this.sessionId,
      txControl: { txSelector, commitTx: transaction.commit },
      query: { query: { case: 'yqlText', value: text } },
      queryCachePolicy: { keepInCache: true },
      parameters,
    });
    const { resultSets, txMeta } = resultOf(answer, ExecuteQueryResultSchema);
    return { rows: resultSets[0]?.rows ?? [], id: transaction.id ?? txMeta?.id };
  }

  async commit(txId: string): Promise<void> {
    await this.call(Table.commitTransaction, { sessionId: this.sessionId, txId });
  }

  async bulkUpsert(table: string, rows: TypedValue): Promise<void> {
    await this.call(Table.bulkUpsert, { table: this.pathOf(table), rows });
  }

  private pathOf(table: string): string {
    return table.startsWith('/') ? table : `${this.database.replace(/\/$/, '')}/${table}`;
  }
}
