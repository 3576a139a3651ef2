// One whole attempt, written by its worker: what reporter.cjs would add is taken from `testInfo`.
'use strict';

const path = require('node:path');
const { now } = require('./recording.cjs');
const { Redaction } = require('./redaction.cjs');
const { Spool } = require('./spool.cjs');

function writerFor(place) {
  const spool = new Spool(place);
  return ({ files, ...recording }, { status, duration }, { info, began }) => {
    const { config, project } = info;
    const spec = path.resolve(config.rootDir, info.titlePath[0]);
    spool.write({
      root: config.configFile ? path.dirname(config.configFile) : process.cwd(),
      spec,
      project: project.name,
      baseUrl: project.use.baseURL ? new Redaction().address(project.use.baseURL) : undefined,
      attempt: info.retry,
      status,
      expectedToFail: info.expectedStatus === 'failed',
      at: began,
      durationMs: Math.max(0, Math.round(duration ?? now() - began)),
      ...recording,
    }, [spec, info.file, ...files]);
  };
}

module.exports = { writerFor };
