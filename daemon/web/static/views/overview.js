import { href } from "../address.js";
import { arrivals, causes, kindsIn } from "../changes.js";
import { html, nothing } from "../lit.js";
import * as parts from "../parts.js";
import { barWords } from "../trend.js";
import { CHANGES, STATES, count, hoursAgo, number, percent } from "../words.js";
import { failureKey, openRow, pastRow } from "./failures.js";
import { locatorRow } from "./locators.js";
import { reviewRow } from "./review.js";
import { testKey, testRow } from "./tests.js";
import { welcome } from "./welcome.js";

const { badge, details, empty, facts, list, panel, time } = parts;

const INDEX = {
  ready: ["Ready", "good"],
  starting: ["Starting", "info"],
  installing: ["Installing", "info"],
  indexing: ["Indexing", "info"],
  degraded: ["Degraded", "warn"],
  off: ["Off", "plain"],
};
const EDITS_LISTED = 5;
const HEADLINE_CHANGES = ["broken", "contradicted", "retracted", "repaired", "recovered"];
const HEADLINE_TYPES = ["stable_locator", "healing_outcome"];

export const title = () => "Overview";
export const request = () => ["overview", { utcOffsetMinutes: -new Date().getTimezoneOffset() }];
export const requestExtra = () => ({
  review: ["review", {}],
  changes: ["changes", { from: hoursAgo(24), perKind: 3 }],
});
export const isSettling = ({ index }) => INDEX[index.state][1] === "info";

export function draw(data, _, { review, changes }) {
  const [last] = data.latestRuns;
  if (!last) return welcome(data.runsElsewhere);
  const { runsElsewhere: others, summary } = data;
  const edits = falseFixes(review?.data?.tests ?? []);
  const believed = count(summary.runs - others, "run");
  const lede = html`From ${believed}, the last on ${time(last.startedAt)}.
  ${others ? `Left out: ${count(others, "run")} from outside this branch's history.` : nothing}`;
  const runs = panel("Latest runs", list(data.latestRuns, parts.runRow));
  return html`
    ${parts.heading(headline(data, edits), lede)}
    <div class="columns">
      <div class="stack">${attention(data, edits)} ${sinceYesterday(changes)} ${runs}</div>
      <div class="stack">${trend(data.trend)} ${locators(data.counts)} ${health(data)}</div>
    </div>
  `;
}

/** An edited test that fails is an open failure, and one that has not run has stale locators. */
function falseFixes(tests) {
  const isFalse = ({ sound, verdict }) => !sound && !["failing", "not_run"].includes(verdict);
  const found = tests.filter(({ review }) => isFalse(review));
  return { rows: found.slice(0, EDITS_LISTED), total: found.length };
}

function headline({ counts, openFailures, failingTests, flakyTests }, edits) {
  const wide = failingTests === openFailures.total ? "" : ` in ${count(failingTests, "test")}`;
  const troubles = [
    [counts.broken, "broken locator"],
    [counts.contradicted, "contradicted locator"],
    [openFailures.total, "open failure", wide],
    [edits.total, "unsound edit"],
    [flakyTests.total, "flaky test"],
    [counts.stale, "stale locator"],
  ];
  const said = troubles.filter(([n]) => n).map(([n, noun, rest = ""]) => count(n, noun) + rest);
  return new Intl.ListFormat("en-GB").format(said) || "Nothing needs attention";
}

function attention(data, edits) {
  const group = (name, { rows, total }, whole, drawRow, key) => {
    const all = total > rows.length ? html`<a href=${whole}>All ${number(total)}</a>` : "";
    return total ? panel(name, list(rows, drawRow, key), all) : nothing;
  };
  const [failures, only] = [href("failures"), (view, status) => href(view, { status })];
  return [
    group("Failing locators", data.failingLocators, only("locators", "failing"), locatorRow),
    group("Open failures", data.openFailures, failures, openRow, failureKey),
    group("Unsound edits", edits, href("review"), reviewRow, testKey),
    group("Flaky tests", data.flakyTests, only("tests", "flaky"), testRow, testKey),
    group("Stale locators", data.staleLocators, only("locators", "stale"), locatorRow),
    group("Repeated failures, passed since", data.pastFailures, failures, pastRow, failureKey),
  ];
}

function sinceYesterday({ data, error } = {}) {
  const link = html`<a href=${href("history", { hours: 24 })}>All changes</a>`;
  const content = data ? digest(data.review) : empty(error ?? "Comparing…");
  return panel("Changed in the last 24 hours", content, link);
}

function digest(review) {
  const kinds = kindsIn(review);
  if (!kinds.length) return empty("Memory believes what it did a day ago.");
  const news = review.changes.filter(
    ({ kind, subject }) => HEADLINE_CHANGES.includes(kind) && HEADLINE_TYPES.includes(subject.type),
  );
  const tally = (kind) => {
    const [name, tone] = CHANGES[kind];
    return badge([`${number(review.counts[kind])} ${name.toLowerCase()}`, tone]);
  };
  const drawRow = ({ kind, subject, cause }) =>
    parts.subjectRow(
      badge(CHANGES[kind]),
      subject,
      causes(cause, 1),
      cause.commit && time(cause.commit.date),
    );
  return html`
    <div class="padded">
      ${details(...arrivals(review))}
      <p class="badges"><span class="details">Learnings:</span> ${kinds.map(tally)}</p>
    </div>
    ${list(news, drawRow, (change) => change.subject.id)}
  `;
}

function trend(outcomes) {
  const { bars, unit } = outcomes;
  const sum = (field) => bars.reduce((total, bar) => total + bar[field], 0);
  const ended = sum("passed") + sum("failed");
  if (!ended) return panel("Pass trend", empty("No recent run has passed or failed."));
  const span = unit === "day" ? count(bars.length, "day") : count(bars.length, "suite run");
  return panel(
    "Pass trend",
    html`<div class="padded">
      <p class="figure"><strong>${percent(sum("passed"), ended)}</strong> of runs passed</p>
      <pass-trend
        role="img"
        aria-label=${bars.map((bar) => barWords(bar, unit)).join("; ")}
        .trend=${outcomes}
      ></pass-trend>
    </div>`,
    `Last ${span}`,
  );
}

function locators(counts) {
  const present = Object.keys(STATES).filter((status) => counts[status]);
  const link = (status) =>
    html`<a href=${href("locators", { status })}>
      <strong>${number(counts[status])}</strong>${badge(STATES[status])}
    </a>`;
  const none = empty("No run has shown a locator. Reports hold none: traces do.");
  return panel(
    "Locators",
    present.length ? html`<p class="tallies">${present.map(link)}</p>` : none,
  );
}

function health({ summary, index }) {
  const { sessions, consulting_sessions: consulting } = summary;
  const reuse = html`<strong>${percent(consulting, sessions)}</strong>
    ${details(`${number(consulting)} of ${count(sessions, "agent session")} consulted memory`)}`;
  const remark = index.state === "off" ? "Recall matches words only" : index.detail;
  return panel(
    "Memory",
    facts({
      "Reuse rate": sessions ? reuse : html`<span class="muted">No agent has connected yet</span>`,
      "Search index": html`${badge(INDEX[index.state])}
      ${details(index.pending && `${number(index.pending)} waiting`, remark)}`,
    }),
  );
}
