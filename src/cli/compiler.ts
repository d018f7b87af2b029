/** By then the loops over lines have been compiled, and the workers have started. */
const WARM_AFTER_MS = 60;

/**
 * Node 20 goes on to optimise code that runs once a round, which costs a tenth of a merge's time and
 * gains nothing. A higher threshold stops that. Later versions have other rules, and no such flag.
 */
export function restrainCompiler(): void {
  if (!process.versions.v8.startsWith('11.3.')) return;
  setTimeout(
    () => process.getBuiltinModule('node:v8').setFlagsFromString('--interrupt-budget=2000000'),
    WARM_AFTER_MS,
  ).unref();
}
