// What one attempt did, over all its connections, and the scripts that it did it from.
'use strict';

const { fileURLToPath } = require('node:url');

const rules = require('./rules.json');

const clock = performance.now.bind(performance); // a test may fake it later
const { timeOrigin } = performance;
const now = () => timeOrigin + clock();
const HOOKS = { 'Before Hooks': 'setup', 'After Hooks': 'cleanup' };
const NOT_THE_USERS = /[\\/]node_modules[\\/]|^node:|^$/;
const FRAME = /^ +at (?:async )?(?:(.*?) \()?((?:file:|[/\\]|[A-Za-z]:).*):(\d+):\d+\)?$/gm;
const RETRYING = /^(expect\.|Expect ")(soft[ .]|not[ .])*(poll|toPass)/;

class Recording {
  events = [];
  views = [];
  files = new Set();
  faults = new Set();
  failedRequests = [];
  mocks = new Set();
  preconditions = new Set();
  checks = new Map(); // the runner's open `expect` steps, by id
  hook = null; // the runner's open step of hooks
  handlers = 0; // how many locator handlers are running
  messages = 0;

  note(event) {
    if (event.type !== 'pageError' || ++this.messages <= rules.mostNotes) this.events.push({ ...event, at: now() });
  }

  requestFailed(method, url, status) {
    if (this.failedRequests.length < rules.mostNotes) this.failedRequests.push([method, url, status, now()]);
  }

  cite(view) {
    if (!view) return undefined;
    if (!this.views.includes(view)) this.views.push(view);
    return this.views.indexOf(view);
  }

  call(details, location) {
    const open = [...this.checks.values()];
    // Older versions tell only the runner where an `expect` stands.
    const { file, line } = location ?? open.at(-1)?.location ?? {};
    const files = filesOnStack();
    for (const name of [file, ...files]) if (name) this.files.add(name);
    const stack = files.length > 1 ? framesOnStack() : undefined;
    const retriedBy = open.find(({ title }) => RETRYING.test(title))?.stepId;
    const part = this.handlers ? 'handler' : HOOKS[this.hook?.title];
    const event = { type: 'call', at: now(), ...details, file, line, stack, part, retriedBy };
    this.events.push(event);
    return event;
  }

  stepBegan(step) {
    if (!step.parentStepId && HOOKS[step.title]) this.hook = step;
    if (step.category === 'expect' || RETRYING.test(step.title))
      this.checks.set(step.stepId, { ...step, since: this.events.length, at: now() });
  }

  /** A check of a plain value never reaches the browser, so it is taken from the runner's steps. */
  stepEnded({ stepId, error }) {
    if (stepId === this.hook?.stepId) this.hook = null;
    const check = this.checks.get(stepId);
    if (!this.checks.delete(stepId)) return;
    const isInBrowser = this.events.slice(check.since).some(({ method }) => method);
    if (isInBrowser && !RETRYING.test(check.title)) return;
    this.call({ method: 'expect', title: check.title, ok: !error, at: check.at, endedAt: now() }, check.location);
  }
}

const pathOf = (name) => (name.startsWith('file:') ? fileURLToPath(name) : name);
const isTheUsers = (file) => !NOT_THE_USERS.test(file) && !file.startsWith(__dirname);

/** Names only: lines would pay for source maps, and most calls have just the one that Playwright gives. */
function filesOnStack() {
  return stackOf((_, sites) => sites.map((site) => pathOf(site.getFileName() ?? ''))).filter(isTheUsers);
}

function framesOnStack() {
  const frames = Array.from(stackOf(Error.prepareStackTrace).matchAll(FRAME));
  return frames.map(([, name = '', file, line]) => [pathOf(file), +line, name]).filter(([file]) => isTheUsers(file));
}

function stackOf(prepare) {
  const { prepareStackTrace, stackTraceLimit } = Error;
  try {
    Object.assign(Error, { prepareStackTrace: prepare, stackTraceLimit: 50 });
    return new Error().stack;
  } finally {
    Object.assign(Error, { prepareStackTrace, stackTraceLimit });
  }
}

/** An error's message, and the line of the user's that threw it. */
function described({ message, value, stack = '' }) {
  const place = Array.from(stack.matchAll(FRAME)).find(([, , file]) => isTheUsers(file));
  return (message ?? value ?? '') + (place ? `\n    at ${pathOf(place[2])}:${place[3]}:0` : '');
}

module.exports = { Recording, described, now };
