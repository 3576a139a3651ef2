// Listens to one connection between Playwright's client and server, and writes down what passes.
//
// Every message goes on unchanged. The tap sends a few of its own, marked internal so that no trace
// or report shows them: to put page.js into a new context and hear of its responses and errors, and
// to look at a page when a call has failed there or it is about to close. A close waits for that
// look, for a second at most.
'use strict';

const fs = require('node:fs');
const path = require('node:path');
const { now } = require('./recording.cjs');
const rules = require('./rules.json');

const { setTimeout, clearTimeout } = globalThis; // a test may fake them later
const CALLED_OFF = new RegExp(rules.calledOff, 'i');
const NAMED_KEY = new RegExp(rules.namedKey); // any other is a letter of what is typed
const QUERY_KEY = new RegExp(rules.queryKey, 'g');
const OWN_ID = 'qamem@';
const PAGE_SCRIPT =
  `(${fs.readFileSync(path.join(__dirname, 'page.js'), 'utf8')})(${JSON.stringify(rules.binding)})`;

class Tap {
  frames = new Map(); // guid of a frame, its page or an element in it: { tab, guid, view }
  calls = new Map(); // id of a message or a wait: { event, tab, typed }
  questions = new Map(); // id of the tap's own message: its resolver
  opening = new Map(); // id of a message that opens a context: how it is set up
  contexts = new Map(); // guid: the same
  requests = new Map(); // guid of one that is under way: [method, url]
  asked = 0;
  prompt = ''; // what the last dialog said

  /** `session` has the current `recording`, and the `redaction`. `send` reaches the server. */
  constructor(session, send) {
    this.session = session;
    this.send = send;
  }

  /** A message from the client. Returns a promise if it must wait for that. */
  sent({ id, guid, method, params = {}, metadata = {} }) {
    if (rules.carriesCredentials.includes(method)) this.session.redaction.data(params);
    this.session.redaction.given(method, params, this.prompt);
    this.setUp(id, guid, method, params);
    if (method === 'resolveLocatorHandlerNoReply') this.session.recording.handlers &&= this.session.recording.handlers - 1;
    if (method === 'updateSubscription' && !params.enabled) queueMicrotask(() => this.subscribe(guid));
    if (method === 'fetch') {
      const request = { verb: params.method, target: this.session.redaction.address(params.url) };
      return void this.calls.set(id, { event: Object.assign(this.begin({}, method, metadata), request) });
    }
    if (method === 'close' && !params.runBeforeUnload) return this.lookBeforeClosing(guid);
    const tab = this.frames.get(guid)?.tab;
    if (!tab) return;
    if (method === '__waitInfo__' || method === 'waitForEventInfo')
      return this.waited(tab, method, params.info ?? params, metadata);
    const selector = params.selector ?? params.source;
    if (metadata.internal || !(selector || rules.pageCalls.includes(method))) return;

    const { redaction } = this.session;
    // From an element or an inner frame, a selector does not mean what it would from the page.
    const scoped = guid !== tab.frame || undefined;
    const event = Object.assign(this.begin(tab, method, metadata), { selector, scoped });
    for (const name of rules.keptParameters) event[name] = params[name] ?? event[name];
    if (method === 'goto') event.target = redaction.address(params.url);
    if (method === 'goto') event.queryKeys = Array.from(params.url.matchAll(QUERY_KEY), ([, key]) => key);
    if (NAMED_KEY.test(params.key ?? '')) event.key = params.key;
    if (method === 'expect') event.expression = params.expression;
    if (params.expression === 'to.be.checked') event.expectedValue = params.expectedValue?.value;
    if (redaction.repeatsTyping(params)) delete event.expectedText;
    const typed = params[rules.typedParameters[method]];
    if (typed) redaction.typed(typed, selector ?? tab.focus);
    if (selector && method !== 'expect') tab.focus = selector;
    this.calls.set(id, { event, tab, typed });
  }

  /** What a test is given before it starts: a screen, a session, answers to its requests. */
  setUp(id, guid, method, params) {
    const given = (names) => names.map((name) => rules.preconditions[name]).filter(Boolean);
    const { recording } = this.session;
    if (rules.opens.includes(method)) {
      const viewport = params.noDefaultViewport ? undefined : params.viewport ?? rules.defaultViewport;
      const preconditions = given(Object.keys(params).filter((name) => isGiven(params[name])));
      this.opening.set(id, { viewport: viewport && `${viewport.width}x${viewport.height}`, preconditions });
    }
    // As an option `storageState` gives a session. The call of that name only saves one.
    for (const precondition of method === 'storageState' ? [] : given([method])) recording.preconditions.add(precondition);
    if (method === 'setNetworkInterceptionPatterns')
      for (const { glob, regexSource } of params.patterns) recording.mocks.add(glob ?? `/${regexSource ?? '.*'}/`);
  }

  subscribe(context) {
    for (const event of this.contexts.has(context) ? rules.subscriptions : [])
      this.ask(context, 'updateSubscription', { event, enabled: true });
  }

  /** A message from the server. */
  received({ id, guid, method, params, result, error, log }) {
    if (String(id).startsWith(OWN_ID)) {
      this.questions.get(id)();
      this.questions.delete(id);
    } else if (this.opening.has(id) && result) {
      this.contexts.set(result.context.guid, this.opening.get(id));
      this.opening.delete(id);
      this.subscribe(result.context.guid);
      this.ask(result.context.guid, 'exposeBinding', { name: rules.binding });
      this.ask(result.context.guid, 'addInitScript', { source: PAGE_SCRIPT });
    } else if (this.calls.has(id)) {
      const problem = error && [error.error?.message ?? '', 'Call log:', ...(log ?? [])].join('\n');
      // Up to 1.5x, an expectation that is not met is an ordinary result.
      const unmet = result?.matches === this.calls.get(id).event.isNot && result?.log;
      this.end(id, problem || (unmet && ['Expect failed', 'Call log:', ...unmet].join('\n')));
    } else if (id === undefined && !isOwn({ method, params })) {
      this.happened(guid, method, params);
    }
  }

  happened(guid, method, params = {}) {
    const { recording } = this.session;
    const tab = this.frames.get(params.page?.guid ?? guid)?.tab;
    if (method === '__create__') {
      this.created(guid, params);
    } else if (method === '__dispose__') {
      this.frames.delete(guid);
      this.contexts.delete(guid);
    } else if (method === 'navigated' && !params.error && tab?.frame === guid) {
      this.navigated(tab, params.url, { newDocument: !!params.newDocument });
    } else if (method === 'pageError' && tab) {
      recording.note({ type: 'pageError', tab: tab.frame, message: params.error.error?.message ?? '' });
    } else if (method === 'console' && tab && params.type === 'error') {
      recording.note({ type: 'pageError', tab: tab.frame, message: params.text?.slice(0, 2000), logged: true });
    } else if (method === 'requestFailed') {
      this.answered(params.request.guid, CALLED_OFF.test(params.failureText) ? undefined : 0);
    } else if (method === 'locatorHandlerTriggered') {
      recording.handlers++;
    }
  }

  answered(guid, status) {
    const [method, url] = this.requests.get(guid) ?? [];
    if (this.requests.delete(guid) && (status === 0 || status >= 400))
      this.session.recording.requestFailed(method, this.session.redaction.address(url), status);
  }

  created(parent, { type, guid, initializer }) {
    if (type === 'Frame') {
      const above = this.frames.get(initializer.parentFrame?.guid);
      this.frames.set(guid, { guid, tab: above?.tab ?? { frame: guid, url: initializer.url } });
    } else if (type === 'Dialog') {
      this.prompt = initializer.message;
    } else if (type === 'Request') {
      this.requests.set(guid, [initializer.method, initializer.url]);
    } else if (type === 'Response') {
      this.answered(initializer.request.guid, initializer.status);
    } else if (type === 'ElementHandle' && this.frames.has(parent)) {
      this.frames.set(guid, this.frames.get(parent));
    } else if (type === 'Page') {
      const main = this.frames.get(initializer.mainFrame.guid);
      this.frames.set(guid, main);
      Object.assign(main.tab, { page: guid, context: parent });
      this.navigated(main.tab, main.tab.url, {
        newDocument: true, opener: this.frames.get(initializer.opener?.guid)?.tab.frame,
      });
    } else if (type === 'BindingCall' && initializer.name === rules.binding) {
      const frame = this.frames.get(initializer.frame.guid);
      this.reported(frame, JSON.parse(initializer.args[0].s));
    }
  }

  navigated(tab, url, details) {
    tab.url = this.session.redaction.address(url);
    if (tab.page) this.session.recording.note({ type: 'navigated', tab: tab.frame, url: tab.url, ...details });
  }

  /** What page.js says. It cannot name a call, so it counts only while one is at work. */
  reported(frame, { view, secrets = [], resolved, password }) {
    const { recording, redaction } = this.session;
    const open = this.openCalls(frame.tab);
    for (const secret of secrets) redaction.add(secret);
    if (password) for (const { typed } of open) if (typed) redaction.add(typed);
    if (view) {
      frame.view = { ...view, url: redaction.address(view.url) };
    }
    this.show(frame);
    const locating = open.map(({ event }) => event).filter(({ selector, part }) => selector && (!recording.handlers || part === 'handler'));
    if (resolved === undefined || locating.length !== 1) return;
    const isKnown = resolved !== null && frame.view && locating[0].method !== 'dragAndDrop';
    locating[0].element = isKnown ? [recording.cite(frame.view), resolved] : undefined;
    locating[0].foundAt = now();
  }

  /** A frame's last view may be from an earlier test, and so be new to this recording. */
  show(frame) {
    const { recording } = this.session;
    if (frame.view && !recording.views.includes(frame.view))
      recording.note({ type: 'view', tab: frame.tab.frame, view: recording.cite(frame.view) });
  }

  /** The client waits by itself, and only tells the server that it does. */
  waited(tab, method, { waitId, phase, message, error }, metadata) {
    if (phase === 'before' && !metadata.internal) {
      this.calls.set(waitId, { event: this.begin(tab, method, metadata), tab });
    } else if (phase === 'log' && this.calls.has(waitId)) {
      const [, target] = /^waiting for navigation to "(.*)" until/.exec(message) ?? [];
      if (target) this.calls.get(waitId).event.target = this.session.redaction.address(target);
    } else if (phase === 'after' && this.calls.has(waitId)) {
      this.end(waitId, error);
    }
  }

  begin(tab, method, { location, timeout, title, apiName }) {
    const call = { tab: tab.frame, url: tab.url, method, title, apiName, timeout };
    const { recording } = this.session;
    const { viewport, preconditions = [] } = this.contexts.get(tab.context) ?? {};
    recording.viewport ??= viewport;
    for (const precondition of preconditions) recording.preconditions.add(precondition);
    return recording.call(call, location);
  }

  end(id, error) {
    const { event, tab } = this.calls.get(id);
    this.calls.delete(id);
    Object.assign(event, { ok: !error, error: error || undefined, endedAt: now() });
    if (error && tab) this.look(tab, [event]);
  }

  /** Have the page report itself as it is now, and note when in these calls. */
  async look(tab, events) {
    const entersFrame = events.some(({ selector }) => selector?.includes('internal:control='));
    const frames = [...new Set(this.frames.values())].filter((frame) => frame.tab === tab && (entersFrame || frame.guid === tab.frame));
    const params = { expression: rules.look, isFunction: false, arg: { value: { v: 'undefined' }, handles: [] } };
    await Promise.all(frames.map(({ guid }) => this.ask(guid, 'evaluateExpression', params)));
    for (const frame of frames) this.show(frame);
    for (const event of events) event.lookedAt ??= now();
  }

  lookBeforeClosing(guid) {
    const tabs = new Set([...this.frames.values()].map(({ tab }) => tab));
    const closing = [...tabs].filter((tab) => tab.page === guid || tab.context === guid);
    if (!closing.length) return undefined;
    const cutOff = (tab) => this.openCalls(tab).map(({ event }) => event);
    return new Promise((resolve) => {
      const timer = setTimeout(resolve, rules.lookMs);
      Promise.allSettled(closing.map((tab) => this.look(tab, cutOff(tab))))
        .then(() => resolve(clearTimeout(timer)));
    });
  }

  openCalls(tab) {
    return [...this.calls.values()].filter((call) => call.tab === tab);
  }

  ask(guid, method, params) {
    const id = `${OWN_ID}${++this.asked}`;
    this.send({ id, guid, method, params, metadata: { internal: true } });
    return new Promise((resolve) => this.questions.set(id, resolve));
  }
}

/** An empty storage state is how a test starts signed out. */
function isGiven(option) {
  return !!option && Object.values(option).some((part) => part?.length);
}

/** The answer to a tap's message, or the error that 1.40 raises when a binding meets a popup. */
function isOwn({ id, method, params }) {
  if (method === 'pageError') return !!params.error?.error?.message?.includes("'__installed'");
  return String(id).startsWith(OWN_ID);
}

module.exports = { Tap, isOwn };
