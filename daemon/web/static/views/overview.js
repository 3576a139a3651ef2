import { href } from "../address.js";
import { arrivals, causes, kindsIn } from "../changes.js";
import { html, nothing } from "../lit.js";
import * as parts from "../parts.js";
import { barWords } from "../trend.js";
import { CHANGES, STATES, count, hoursAgo, number, percent, visible } from "../words.js";
import { locatorRow } from "./locators.js";
import { welcome } from "./welcome.js";

const { badge, code, details, empty, facts, learningLink, list, panel, row, time } = parts;

const INDEX = {
  ready: ["Ready", "good"],
  starting: ["Starting", "info"],
  installing: ["Installing", "info"],
  indexing: ["Indexing", "info"],
  degraded: ["Degraded", "warn"],
  off: ["Off", "plain"],
};
const HEADLINE_CHANGES = ["broken", "contradicted", "retracted", "repaired", "recovered"];
const HEADLINE_TYPES = ["stable_locator", "healing_outcome"];

export const title = () => "Overview";
export const request = () => ["overview", { utcOffsetMinutes: -new Date().getTimezoneOffset() }];
export const requestExtra = () => ["changes", { from: hoursAgo(24), perKind: 3 }];
export const isSettling = ({ index }) => INDEX[index.state][1] === "info";

export function draw(data, _, changes) {
  const [last] = data.latestRuns;
  if (!last) return welcome();
  const runs = panel("Latest runs", list(data.latestRuns, parts.runRow));
  const lede = html`From ${count(data.summary.runs, "run")}, the last on ${time(last.startedAt)}.`;
  return html`
    ${parts.heading(headline(data), lede)}
    <div class="columns">
      <div class="stack">${attention(data)} ${sinceYesterday(changes)} ${runs}</div>
      <div class="stack">${trend(data.trend)} ${locators(data.counts)} ${health(data)}</div>
    </div>
  `;
}

function headline({ counts, ongoingFailures, flakyTests }) {
  const troubles = [
    [counts.broken, "broken locator"],
    [counts.contradicted, "contradicted locator"],
    [ongoingFailures, "open failure"],
    [flakyTests, "flaky test"],
    [counts.stale, "stale locator"],
  ];
  const said = troubles.filter(([n]) => n).map(([n, noun, rest = ""]) => count(n, noun) + rest);
  return new Intl.ListFormat("en-GB").format(said) || "Nothing needs attention";
}

function attention(data) {
  const { counts } = data;
  const all = (total, rows, status) =>
    total > rows.length
      ? html`<a href=${href("locators", { status })}>All ${number(total)}</a>`
      : "";
  const some = (total, rows) => (total > rows.length ? `${rows.length} of ${number(total)}` : "");
  const failing = (counts.broken ?? 0) + (counts.contradicted ?? 0);
  const open = data.failures.filter((failure) => failure.ongoing);
  const past = data.failures.filter((failure) => !failure.ongoing);
  return [
    ["Failing locators", data.failingLocators, locatorRow, all(failing, data.failingLocators)],
    ["Open failures", open, failureRow, some(data.ongoingFailures, open)],
    ["Flaky tests", data.flaky, flakyRow, some(data.flakyTests, data.flaky)],
    [
      "Stale locators",
      data.staleLocators,
      locatorRow,
      all(counts.stale, data.staleLocators, "stale"),
    ],
    ["Repeated failures, passed since", past, failureRow],
  ].map(([name, rows, drawRow, aside]) => {
    const key = (each) => `${each.id ?? each.subject.id} ${each.specPath} ${each.title}`;
    return rows.length ? panel(name, list(rows, drawRow, key), aside) : nothing;
  });
}

function failureRow({ subject, title, runs, lastSeen, ongoing }) {
  return row(
    badge([count(runs, "run"), ongoing ? "bad" : "plain"]),
    html`${learningLink(subject.id, visible(title))}
    ${details(subject.pageUrl && parts.pageLink(subject.pageUrl), visible(subject.label))}`,
    time(lastSeen),
  );
}

function flakyRow({ id, title, specPath, step, lastSeen }) {
  return row(
    badge(["Flaky", "warn"]),
    html`${learningLink(id, visible(title))}${details(visible(specPath), code(step))}`,
    time(lastSeen),
  );
}

function sinceYesterday({ data: review, error } = {}) {
  const link = html`<a href=${href("history", { hours: 24 })}>All changes</a>`;
  const content = review ? digest(review) : empty(error ?? "Comparing…");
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
