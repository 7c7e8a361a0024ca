'use strict';
const path = require('node:path');

function loadablePath() {
  const suffix = { win32: 'dll', darwin: 'dylib' }[process.platform] ?? 'so';
  return path.join(__dirname, 'native', `diffusion.${suffix}`);
}

function load(db) {
  try {
    db.loadExtension(loadablePath());
  } catch (error) {
    // node:sqlite's code for an open database that refuses extensions.
    if (error.code === 'ERR_INVALID_STATE' && db.isOpen) {
      error.message += '; open the database with { allowExtension: true }, and call load before ' +
        'enableLoadExtension(false)';
    }
    throw error;
  }
}

module.exports = { load, loadablePath };
