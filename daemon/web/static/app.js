// From an address to a screen, and again after each commit.
//
// A view is a module with `title(data)`, `request(params)`, which names the data that it needs, and
// `draw(data, params, extra)`. Data that may be slow is named by `requestExtra(params)` instead,
// by key: the view is drawn without it first. A view may also name its `tab(params)`, act
// once it has `arrived(changed)`, and ask to be read again soon while it `isSettling(data)`.

import { current, go } from "./address.js";
import { fetchView, follow } from "./daemon.js";
import { frame } from "./frame.js";
import { render } from "./lit.js";
import * as failures from "./views/failures.js";
import * as commits from "./views/history.js";
import * as learning from "./views/learning.js";
import * as locators from "./views/locators.js";
import * as map from "./views/map.js";
import * as notes from "./views/notes.js";
import * as overview from "./views/overview.js";
import * as recall from "./views/recall.js";
import * as review from "./views/review.js";
import * as run from "./views/run.js";
import * as test from "./views/test.js";
import * as tests from "./views/tests.js";
import { problem, welcome } from "./views/welcome.js";

const VIEWS = new Map(
  Object.entries({
    ...{ overview, failures, tests, test, run, locators, learning },
    ...{ recall, map, review, history: commits, notes },
  }),
);
const SETTLING_MS = 2000;
const BURST_MS = 250;
const SEARCH = "[role=searchbox]";
const UNANSWERED = { error: "The daemon does not answer.", unanswered: true };

const state = { workspace: "", head: null, gone: false, busy: false, screen: null };
let loading = null;
let outdated = false;
let seeking = false;
let timer;

/** `arrived` is called once the view is on the screen. */
async function load(arrived) {
  loading?.abort();
  clearTimeout(timer);
  const { signal } = (loading = new AbortController());
  const { name, params } = current();
  const view = VIEWS.get(name);
  const staying = !arrived && state.screen?.name === name;
  const screen = { name, view, params, extra: staying ? { ...state.screen.extra } : {} };
  outdated = false;

  Object.assign(screen, await read(view?.request(params), signal));
  if (signal.aborted) return;
  // What was last known is worth more than an error, and the frame says that the daemon has gone.
  if (!(staying && screen.unanswered)) Object.assign(state, { screen, busy: false });
  draw();
  arrived?.();

  for (const [key, request] of Object.entries((screen.data && view.requestExtra?.(params)) ?? {})) {
    const extra = await read(request, signal);
    if (signal.aborted) return;
    screen.extra[key] = extra;
    draw();
  }
  loading = null;
  if (outdated) timer = setTimeout(refresh, BURST_MS);
  else if (screen.data && view.isSettling?.(screen.data)) timer = setTimeout(refresh, SETTLING_MS);
}

async function read(request, signal) {
  if (!request) return { error: "There is no such view." };
  if (state.gone) return UNANSWERED;
  try {
    const { workspace, head, view } = await fetchView(...request, signal);
    Object.assign(state, { workspace, head });
    return { data: view };
  } catch (error) {
    return error instanceof TypeError ? UNANSWERED : { error: error.message };
  }
}

function draw() {
  const { name, view, params, data, extra, error } = state.screen;
  const content = error ? problem(error) : data ? view.draw(data, params, extra) : welcome();
  const title = [data && view.title(data), state.workspace, "qamem"];
  document.title = title.filter(Boolean).join(" · ");
  const focused = document.activeElement;
  render(frame({ ...state, tab: view?.tab?.(params) ?? name, content }), document.body);
  // A row that changes its place in a list is taken out and put back, and loses the focus.
  if (focused !== document.activeElement) focused?.focus({ preventScroll: true });
}

/** One request at a time, however fast commits come, and none for a tab that nobody sees. */
function refresh() {
  outdated = true;
  if (!loading && !document.hidden && !state.gone) load();
}

function navigate() {
  const left = state.screen;
  state.busy = true;
  if (left) draw();
  load(() => {
    for (const form of document.forms) form.reset();
    const { name, view, params } = state.screen;
    const moved = left?.name !== name || left.params.id !== params.id;
    const scroll = history.state?.scroll;
    if (scroll !== undefined || moved) scrollTo(0, scroll ?? 0);
    if (left && moved) document.querySelector("main").focus({ preventScroll: true });
    if (seeking) document.querySelector(SEARCH)?.focus();
    seeking = false;
    const changed = (key) => scroll === undefined && left?.params[key] !== params[key];
    view?.arrived?.(changed);
  });
}

function search(event) {
  const plain = !(event.ctrlKey || event.metaKey || event.altKey);
  if (event.key !== "/" || !plain || event.target.matches("input, select, textarea")) return;
  event.preventDefault();
  const field = document.querySelector(SEARCH);
  if (field) return field.select();
  seeking = true;
  go("locators");
}

// The browser would restore the scroll before the view's data had come.
history.scrollRestoration = "manual";
addEventListener("scrollend", () => history.replaceState({ scroll: scrollY }, ""));
addEventListener("hashchange", navigate);
addEventListener("amend", () => load());
addEventListener("keydown", search);
// Coming back from an editor: the learnings file and agents' sessions change without a commit.
addEventListener("focus", refresh);
document.addEventListener("visibilitychange", () => outdated && refresh());

navigate();
follow({
  onChange: refresh,
  onGone() {
    state.gone = true;
    if (state.screen) draw();
  },
});
