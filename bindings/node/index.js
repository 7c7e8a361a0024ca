'use strict';
const path = require('node:path');

function loadablePath() {
  const suffix = { win32: 'dll', darwin: 'dylib' }[process.platform] ?? 'so';
  return path.join(__dirname, 'native', `diffusion.${suffix}`);
}

function load(db) {
  db.loadExtension(loadablePath());
}

module.exports = { load, loadablePath };
