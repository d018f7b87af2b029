// Builds the package when it is installed from git, packed, or set up in a clone.
const { execSync } = require('node:child_process');
const { existsSync, mkdirSync, realpathSync, unlinkSync } = require('node:fs');
const { basename, join } = require('node:path');

const run = (command) => execSync(command, { stdio: ['ignore', 2, 2] });

// `npm install -g URL` passes its -g on to the install in its temporary clone. That gets no build
// tools, and is linked where the package belongs, which leaves a dead link once it is removed.
if (!existsSync('node_modules/tsx')) {
  run('npm ci --global=false --prefix=. --include=dev --ignore-scripts');
}
const installed = join(process.env.npm_config_global_prefix ?? '', 'lib/node_modules/clfmerge');
const isTemporaryClone = basename(process.cwd()).startsWith('git-clone');
if (isTemporaryClone && existsSync(installed) && realpathSync(installed) === process.cwd()) {
  unlinkSync(installed);
  mkdirSync(installed);
}
run('npm run --silent build');
