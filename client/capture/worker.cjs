// Preloaded into Playwright's workers, where the browser is driven and a reporter cannot see.
//
// A worker tells its parent when a test begins and ends. Just before the end goes out, what the
// taps recorded is scrubbed and left in a private folder, for the reporter to complete.
// Playwright's MCP test server loads no reporter, so under it a worker writes the whole attempt.
'use strict';

const fs = require('node:fs');
const path = require('node:path');

const CORE = /[\\/]playwright-core[\\/]index\.js$/;
const WORKER = /[\\/]playwright[\\/]lib[\\/]/;
const RUNNER = /[\\/]playwright[\\/]test\.js$/;

function loaded(pattern) {
  return Object.keys(require.cache).filter((file) => pattern.test(file)).map((file) => require.cache[file].exports);
}

/** `keep` is given each attempt's recording, how it ended, and the runner's `testInfo`. */
function install(keep, { keepsAtPause = false } = {}) {
  const { Redaction } = require('./redaction.cjs');
  const { Recording, described } = require('./recording.cjs');
  const { Tap, isOwn } = require('./tap.cjs');
  const { lookMs } = require('./rules.json');
  const { setTimeout } = globalThis; // a test may fake it later
  const session = { recording: new Recording(), redaction: new Redaction() };
  const taps = new WeakMap();
  const asking = new Set(); // weak references to the taps
  const patched = new WeakSet();

  /** A fault of ours is noted for the reader, and never reaches the test. */
  function guarded(action) {
    try {
      return action();
    } catch (fault) {
      session.recording.faults.add(fault.name);
      return undefined;
    }
  }

  function tapOf(connection) {
    if (!taps.has(connection)) {
      const send = connection.onmessage.bind(connection);
      const tap = new Tap(session, send);
      connection.onmessage = (message) => {
        const wait = guarded(() => tap.sent(message));
        return wait ? void wait.then(() => send(message)) : send(message);
      };
      taps.set(connection, tap);
      asking.add(new WeakRef(tap));
    }
    return taps.get(connection);
  }

  /** Through the class, so that a connection to a remote browser is tapped as well. */
  function tapConnections() {
    for (const { _connection: connection } of loaded(CORE)) {
      const prototype = Object.getPrototypeOf(connection);
      if (patched.has(prototype)) continue;
      patched.add(prototype);
      const { dispatch } = prototype;
      prototype.dispatch = function (message) {
        guarded(() => tapOf(this).received(message));
        if (!isOwn(message)) dispatch.call(this, message);
      };
      tapOf(connection);
    }
  }

  function observe({ method, params }) {
    if (method === 'testBegin') {
      session.recording = new Recording();
      tapConnections();
      session.test = { began: params.startWallTime };
      session.test.info = loaded(RUNNER)[0]?.test.info();
    } else if (method === 'stepBegin') {
      session.recording.stepBegan(params);
    } else if (method === 'stepEnd') {
      session.recording.stepEnded(params);
    } else if (method === 'testEnd') {
      end(params);
    }
  }

  function end(ending) {
    const { events, views, files, faults, failedRequests, mocks, preconditions, viewport } = session.recording;
    const { redaction, test } = session;
    if (!test) return;
    session.test = null;
    redaction.environment(process.env);
    const [titlePath, errors] = [test.info?.titlePath.slice(1), ending.errors.map(described)];
    const scrubbed = redaction.scrubbed({ titlePath, events, views, errors, failedRequests, mocks: [...mocks] });
    keep({ ...scrubbed, viewport, preconditions: [...preconditions], files: [...files], faults: [...faults] }, ending, test);
  }

  /** What follows a pause is the agent's doing, so the attempt ends here. Only a failure is known by then. */
  async function pause(ending) {
    for (let waited = 0; waited < lookMs; waited += 10) {
      await new Promise((resolve) => setTimeout(resolve, 10));
      if (![...asking].some((tap) => tap.deref()?.questions.size)) break;
    }
    if (ending.errors.length) guarded(() => end({ ...ending, status: 'failed' }));
    session.test = null;
  }

  const send = process.send.bind(process);
  process.send = (message, ...rest) => {
    if (keepsAtPause && message?.params?.method === 'testPaused') {
      pause(message.params.params).finally(() => send(message, ...rest));
      return true;
    }
    if (message?.method === '__dispatch__') guarded(() => observe(message.params));
    return send(message, ...rest);
  };
}

/** The test, and whatever it starts, gets the environment that it would have had. */
function restore(nodeOptions) {
  if (nodeOptions) process.env.NODE_OPTIONS = nodeOptions;
  else delete process.env.NODE_OPTIONS;
  for (const name of ['HANDOVER', 'NODE_OPTIONS', 'ALONE']) delete process.env[`QAMEM_CAPTURE_${name}`];
}

const { QAMEM_CAPTURE_HANDOVER: handover, QAMEM_CAPTURE_ALONE: alone } = process.env;
try {
  if (process.send && handover) {
    restore(process.env.QAMEM_CAPTURE_NODE_OPTIONS);
    install((recording, { testId }) =>
      fs.writeFileSync(path.join(handover, `${process.env.TEST_WORKER_INDEX}-${testId}`), JSON.stringify(recording)));
  } else if (process.send && alone && WORKER.test(process.argv[1])) {
    const place = JSON.parse(alone);
    restore(place.nodeOptions);
    install(require('./attempt.cjs').writerFor(place), { keepsAtPause: true });
  }
} catch {
  // The tests still run. A reporter finds no recording, and records the outcome alone.
}
