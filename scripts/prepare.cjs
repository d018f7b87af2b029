// Builds the package when it is installed from git, packed, or set up in a clone.
const { execSync } = require('node:child_process');
const { existsSync } = require('node:fs');

// `npm install -g URL` passes its -g on to the install in the clone, which then gets no build tools.
const run = (command) => execSync(command, { stdio: ['ignore', 2, 2] });
if (!existsSync('node_modules/tsx')) {
  run('npm ci --global=false --prefix=. --include=dev --ignore-scripts');
}
run('npm run --silent build');
