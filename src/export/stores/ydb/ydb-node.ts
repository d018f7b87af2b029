import { isIP } from 'node:net';
import { checkServerIdentity } from 'node:tls';
import { Client, credentials, Metadata } from '@grpc/grpc-js';
import type { Operation } from '@ydbjs/api/operation';
import { MiB, SECOND } from '../../../units.js';
import { readPem } from '../sql/certificates.js';
import { checked } from './ydb-errors.js';

const CHANNEL_OPTIONS = {
  'grpc.max_receive_message_length': 64 * MiB,
  'grpc.keepalive_time_ms': 30 * SECOND,
  'grpc.keepalive_timeout_ms': 5 * SECOND,
  // A shared connection would make a new attempt inherit the last one's failure.
  'grpc.use_local_subchannel_pool': 1,
};
/** gRPC always sends a TLS server name, and TLS allows no IP address as one. */
const NO_SERVER_NAME = 'ydb.invalid';

export interface Endpoint {
  readonly address: string;
  readonly port: number;
  /** The name in its certificate, if that is not the address. */
  readonly sslTargetNameOverride?: string;
}

/** A method of one of YDB's services, as `@ydbjs/api` defines it. */
export interface Method<Request> {
  readonly path: string;
  requestSerialize(request: Request): Uint8Array;
  responseDeserialize(bytes: Uint8Array): { operation?: Operation };
}

/** A connection to one node. */
export class YdbNode {
  readonly address: string;
  private readonly client: Client;

  constructor(endpoint: Endpoint, isSecure: boolean) {
    this.address = addressOf(endpoint);
    const name = endpoint.sslTargetNameOverride || endpoint.address;
    const security = isSecure
      ? credentials.createSsl(readPem(process.env.YDB_SSL_ROOT_CERTIFICATES_FILE), null, null, {
          checkServerIdentity: (_, certificate) => checkServerIdentity(name, certificate),
        })
      : credentials.createInsecure();
    this.client = new Client(this.address, security, {
      ...CHANNEL_OPTIONS,
      'grpc.ssl_target_name_override': isIP(name) ? NO_SERVER_NAME : name,
    });
  }

  async call<Request>(
    method: Method<Request>,
    request: Request,
    headers: Record<string, string | undefined>,
    timeout: number,
  ): Promise<Operation> {
    const metadata = new Metadata();
    for (const [name, value] of Object.entries(headers)) if (value) metadata.set(name, value);
    const operation = await new Promise<Operation | undefined>((resolve, reject) => {
      this.client.makeUnaryRequest(
        method.path,
        (message: Request) => Buffer.from(method.requestSerialize(message)),
        method.responseDeserialize,
        request,
        metadata,
        { deadline: Date.now() + timeout },
        (error, response) => (error ? reject(error) : resolve(response?.operation)),
      );
    });
    return checked(operation);
  }

  close(): void {
    this.client.close();
  }
}

export function addressOf({ address, port }: Endpoint): string {
  return `${isIP(address) === 6 ? `[${address}]` : address}:${port}`;
}
