import { existsSync, readFileSync } from 'node:fs';
import { describeError } from '../../../errors.js';

/** Where Debian, Red Hat, SUSE, and Alpine, macOS and the BSDs keep their authorities. */
const SYSTEM_BUNDLES = [
  '/etc/ssl/certs/ca-certificates.crt',
  '/etc/pki/tls/certs/ca-bundle.crt',
  '/etc/ssl/ca-bundle.pem',
  '/etc/ssl/cert.pem',
];

/** Its error has no code, so that a missing file is not retried as a missing socket is. */
export function readPem(path: string | undefined): Buffer | undefined {
  try {
    return path ? readFileSync(path) : undefined;
  } catch (cause) {
    throw new Error(`cannot read ${path}: ${describeError(cause)}`, { cause });
  }
}

/** The file of the authorities that the system trusts. Node has a list of its own. */
export function systemBundle(): string | undefined {
  return process.env.SSL_CERT_FILE || SYSTEM_BUNDLES.find((path) => existsSync(path));
}
