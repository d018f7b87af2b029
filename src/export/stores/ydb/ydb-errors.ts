import { status as Transport } from '@grpc/grpc-js';
import { type Operation, StatusIds_StatusCode as Status } from '@ydbjs/api/operation';

/** The codes of YDB and those of gRPC do not overlap. */
const NODE_FAILURES = [
  Status.UNAVAILABLE,
  Status.OVERLOADED,
  Status.TIMEOUT,
  Transport.CANCELLED,
  Transport.DEADLINE_EXCEEDED,
  Transport.INTERNAL,
  Transport.UNAVAILABLE,
];
const LOST_WORK = [
  Status.ABORTED,
  Status.BAD_SESSION,
  Status.SESSION_EXPIRED,
  Status.SESSION_BUSY,
  Status.UNDETERMINED,
  // A transaction that expired while we were throttled.
  Status.NOT_FOUND,
];

/** A call resolves even if its operation has failed, so every answer goes through here. */
export function checked(operation: Operation | undefined): Operation {
  if (operation?.status === Status.SUCCESS) return operation;
  const { status = Status.STATUS_CODE_UNSPECIFIED, issues = [] } = operation ?? {};
  const flatten = (list: typeof issues): string[] =>
    list.flatMap((issue) => [issue.message, ...flatten(issue.issues)]);
  const message = [Status[status], ...flatten(issues)].filter(Boolean).join(': ');
  throw Object.assign(new Error(message), { code: status });
}

/** Whether another node may do better. gRPC also calls a server with a bad certificate unavailable. */
export function isNodeFailure(error: unknown): boolean {
  return (
    hasCode(error, NODE_FAILURES) && !isThrottling(error) && !/certificate/.test(String(error))
  );
}

export function isTransient(error: unknown): boolean {
  return isNodeFailure(error) || hasCode(error, LOST_WORK);
}

/** Whether a quota of request units or schema operations is used up for now. */
export function isThrottling(error: unknown): boolean {
  return hasCode(error, [Transport.RESOURCE_EXHAUSTED])
    ? !/larger than/.test(String(error))
    : /limit on the number of schema operations|throughput limit exceeded/i.test(String(error));
}

export function isTokenRefused(error: unknown): boolean {
  return hasCode(error, [Transport.UNAUTHENTICATED, Status.UNAUTHORIZED]);
}

export function isMissingPath(error: unknown): boolean {
  return hasCode(error, [Status.SCHEME_ERROR]);
}

function hasCode(error: unknown, codes: readonly number[]): boolean {
  return codes.includes((error as { code: number }).code);
}
