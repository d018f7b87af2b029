import { unescape as decode } from 'node:querystring';
import { AuthServiceDefinition, LoginResultSchema } from '@ydbjs/api/auth';
import { DiscoveryServiceDefinition, ListEndpointsResultSchema } from '@ydbjs/api/discovery';
import type { Operation } from '@ydbjs/api/operation';
import { refuseIf } from '../../../errors.js';
import { MINUTE, SECOND } from '../../../units.js';
import { isNodeFailure, isTokenRefused } from './ydb-errors.js';
import { addressOf, type Endpoint, type Method, YdbNode } from './ydb-node.js';
import { resultOf } from './ydb-values.js';

const CALL_TIMEOUT = 2 * MINUTE;
const ENTRY_TIMEOUT = 10 * SECOND;
/** Short, since behind a tunnel every connection waits this long for nodes that it cannot reach. */
const PROBE_TIMEOUT = 2 * SECOND;
const PROBES_AT_ONCE = 8;

/**
 * The nodes of a database, and the login to them. The SDK's driver is not used: it spreads calls
 * over dead nodes too, logs in without naming the database, and sends an IP address as a TLS name.
 */
export class YdbCluster {
  readonly database: string;
  private readonly entry: Endpoint;
  private readonly isSecure: boolean;
  private readonly login: { user: string; password: string } | undefined;
  private token: string | undefined;
  private advertised: readonly Endpoint[] = [];
  /** The addresses that have failed, until all have. */
  private readonly setAside = new Set<string>();
  private readonly connected = new Set<YdbNode>();

  constructor(url: URL) {
    const { env } = process;
    const path = decode(url.pathname).replace(/\/$/, '');
    this.database = path || (url.searchParams.get('database') ?? '');
    refuseIf(
      !url.hostname || !this.database,
      'a YDB URL needs a database and a host, as in grpc://localhost:2136/local',
    );
    this.isSecure = url.protocol === 'grpcs:';
    const port = Number(url.port || (this.isSecure ? 443 : 80));
    this.entry = { address: url.hostname.replace(/^\[(.*)\]$/, '$1'), port };
    const user = decode(url.username) || env.YDB_STATIC_CREDENTIALS_USER;
    const password = decode(url.password) || (env.YDB_STATIC_CREDENTIALS_PASSWORD ?? '');
    if (user) this.login = { user, password };
    else this.token = env.YDB_ACCESS_TOKEN_CREDENTIALS;
  }

  /** The advertised node that answers first, or else the one that the URL names. */
  async chooseNode(): Promise<YdbNode> {
    const entry = this.connect(this.entry);
    try {
      this.advertised = await this.endpointsFrom(entry, ENTRY_TIMEOUT);
    } catch (error) {
      // The URL's node may be the one that has died, and then the last list will do.
      if (!isNodeFailure(error) || this.advertised.length === 0) throw error;
    }
    const candidates = this.advertised.filter((each) => !this.setAside.has(addressOf(each)));
    if (candidates.length === 0) this.setAside.clear();
    const nodes = candidates.slice(0, PROBES_AT_ONCE).map((endpoint) => this.connect(endpoint));
    const probes = nodes.map((node) => this.endpointsFrom(node, PROBE_TIMEOUT).then(() => node));
    const chosen = await Promise.any(probes).catch(() => entry);
    this.disconnect(chosen);
    return chosen;
  }

  async call<Request>(
    node: YdbNode,
    method: Method<Request>,
    request: Request,
    timeout = CALL_TIMEOUT,
  ): Promise<Operation> {
    const { login } = this;
    const headers = { 'x-ydb-database': this.database };
    const send = () =>
      node.call(method, request, { ...headers, 'x-ydb-auth-ticket': this.token }, timeout);
    const logInAndSend = async () => {
      const answer = await node.call(AuthServiceDefinition.login, login ?? {}, headers, timeout);
      this.token = resultOf(answer, LoginResultSchema).token;
      return send();
    };
    try {
      if (login && !this.token) return await logInAndSend();
      return await send().catch((error) => {
        // A token expires, and --follow outlives it.
        if (login && isTokenRefused(error)) return logInAndSend();
        throw error;
      });
    } catch (error) {
      if (isNodeFailure(error) && this.connected.has(node)) this.setAside.add(node.address);
      throw error;
    }
  }

  disconnect(except?: YdbNode): void {
    for (const node of this.connected) {
      if (node === except) continue;
      this.connected.delete(node);
      node.close();
    }
  }

  private connect(endpoint: Endpoint): YdbNode {
    const node = new YdbNode(endpoint, this.isSecure);
    this.connected.add(node);
    return node;
  }

  private async endpointsFrom(node: YdbNode, timeout: number): Promise<Endpoint[]> {
    const { listEndpoints } = DiscoveryServiceDefinition;
    const answer = await this.call(node, listEndpoints, { database: this.database }, timeout);
    return resultOf(answer, ListEndpointsResultSchema).endpoints;
  }
}
