// Preloaded into Playwright's workers, where the browser is driven and a reporter cannot see.
//
// A worker tells its parent when a test begins and ends. Just before the end goes out, what the
// taps recorded is scrubbed and left in a private folder, for the reporter to complete.
'use strict';

const fs = require('node:fs');
const path = require('node:path');

const CORE = /[\\/]playwright-core[\\/]index\.js$/;
const RUNNER = /[\\/]playwright[\\/]test\.js$/;

function loaded(pattern) {
  return Object.keys(require.cache).filter((file) => pattern.test(file)).map((file) => require.cache[file].exports);
}

function install(handover) {
  const { Redaction } = require('./redaction.cjs');
  const { Recording, described } = require('./recording.cjs');
  const { Tap, isOwn } = require('./tap.cjs');
  const session = { recording: new Recording(), redaction: new Redaction() };
  const taps = new WeakMap();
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
      session.titlePath = loaded(RUNNER)[0]?.test.info().titlePath.slice(1);
    } else if (method === 'stepBegin') {
      session.recording.stepBegan(params);
    } else if (method === 'stepEnd') {
      session.recording.stepEnded(params);
    } else if (method === 'testEnd') {
      const { events, views, files, faults, failedRequests, mocks, preconditions, viewport } = session.recording;
      const { redaction, titlePath } = session;
      redaction.environment(process.env);
      const errors = params.errors.map(described);
      const scrubbed = redaction.scrubbed({ titlePath, events, views, errors, failedRequests, mocks: [...mocks] });
      const part = { ...scrubbed, viewport, preconditions: [...preconditions], files: [...files], faults: [...faults] };
      const name = `${process.env.TEST_WORKER_INDEX}-${params.testId}`;
      fs.writeFileSync(path.join(handover, name), JSON.stringify(part));
    }
  }

  const send = process.send.bind(process);
  process.send = (message, ...rest) => {
    if (message?.method === '__dispatch__') guarded(() => observe(message.params));
    return send(message, ...rest);
  };
}

if (process.send && process.env.QAMEM_CAPTURE_HANDOVER) {
  const { QAMEM_CAPTURE_HANDOVER: handover, QAMEM_CAPTURE_NODE_OPTIONS: original } = process.env;
  // The test, and whatever it starts, gets the environment that it would have had.
  if (original) process.env.NODE_OPTIONS = original;
  else delete process.env.NODE_OPTIONS;
  delete process.env.QAMEM_CAPTURE_HANDOVER;
  delete process.env.QAMEM_CAPTURE_NODE_OPTIONS;
  try {
    install(handover);
  } catch {
    // The reporter finds no recording, and records the outcome alone.
  }
}
