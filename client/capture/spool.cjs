// Where captures wait for the daemon: one file for each attempt, whole or not at all.
'use strict';

const { execFileSync } = require('node:child_process');
const crypto = require('node:crypto');
const fs = require('node:fs');
const path = require('node:path');
const rules = require('./rules.json');

const LIBRARY = /[\\/]node_modules[\\/]/;

class Spool {
  /** The spool that `qamem run` named, else the workspace's, else a plain folder. Null: writing is off. */
  static open(root) {
    if (/^(0|false|no|off)$/i.test(process.env.PROJECT_MEMORY_LEARNINGS_WRITE_ENABLED?.trim())) return null;
    if (process.env.QAMEM_CAPTURE) return new Spool(JSON.parse(process.env.QAMEM_CAPTURE));
    try {
      const place = JSON.parse(qamem(root, 'spool', '--json'));
      return place.folder ? new Spool({ ...place, deliverFrom: root }) : null;
    } catch {
      return new Spool({ folder: path.join(root, 'qamem-captures') });
    }
  }

  constructor({ folder, checkout, deliverFrom }) {
    Object.assign(this, { folder, checkout, deliverFrom, openedAt: Date.now() });
  }

  /** `files` are the scripts that the attempt used. */
  write(attempt, files) {
    const scripts = Object.fromEntries(files.filter(isScript).map((file) => [file, hashAsLoaded(file, this.openedAt)]));
    const name = path.join(this.folder, `${attempt.at}-${crypto.randomUUID()}`);
    const capture = { format: rules.format, checkout: this.checkout, scripts, ...attempt };
    fs.mkdirSync(this.folder, { recursive: true, mode: 0o700 });
    fs.writeFileSync(`${name}.part`, JSON.stringify(capture));
    fs.renameSync(`${name}.part`, `${name}.json`);
  }

  /** Under `qamem run`, delivery is that command's job. In watch mode it must be told when. */
  close() {
    if (this.deliverFrom) qamem(this.deliverFrom, 'deliver');
    else if (process.env.QAMEM_CAPTURE) fs.writeFileSync(path.join(this.folder, rules.roundEnded), '');
  }
}

function qamem(cwd, ...args) {
  return execFileSync('qamem', ['capture', ...args], { cwd, timeout: 120_000, stdio: 'pipe' });
}

function isScript(file) {
  return path.isAbsolute(file) && !LIBRARY.test(file) && path.dirname(file) !== __dirname;
}

/** Null if the file has changed since the round began: what was loaded is then unknown. */
function hashAsLoaded(file, began) {
  try {
    const content = fs.readFileSync(file, 'latin1');
    if (fs.statSync(file).ctimeMs > began) return null;
    const plain = content.replace(/^\xef\xbb\xbf/, '').replaceAll('\r\n', '\n');
    return crypto.createHash('sha256').update(plain, 'latin1').digest('hex');
  } catch {
    return null;
  }
}

module.exports = { Spool };
