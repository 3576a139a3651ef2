// One learning, most often a locator: the verdict first, then what to do, then the evidence.

import { href } from "../address.js";
import { causes } from "../changes.js";
import { html, nothing } from "../lit.js";
import * as parts from "../parts.js";
import {
  CHANGES, MARKS, NOUNS, STATES, count, moment, number, sentence, visible,
} from "../words.js";
import { repairPanel } from "./repair.js";

const { badge, code, details, empty, facts, list, pageLink, panel, row, runLink, time } = parts;

const ANSWERS = {
  trusted: "You can trust it.",
  flaky: "It is flaky.",
  stale: "Run its test again before you trust it.",
  contradicted: "Check it before you use it.",
  broken: "Do not use it.",
  seen: "It is too early to trust it.",
  observed: "An agent used it, and no test has proved it.",
  elsewhere: "Only runs from outside this checkout's history bear on it.",
  retired: "The tests no longer use it.",
};
const REMARKS = {
  held: "the run did not pass",
  failed: "the run failed on it",
  missed: "the run went on without it",
  replaced: "a repair took its place",
};
const HAPPENINGS = ["failure_pattern", "failed_fix", "fragile_step"];
const RUNS_LISTED = 8;

export const title = ({ life }) => life.subject.label;
export const tab = ({ id }) => (id?.startsWith("loc_") ? "locators" : "");
export const request = ({ id }) => ["learning", { id }];

export function draw({ life, why, status, ticks, tests, repair }) {
  const { subject } = life;
  const happening = HAPPENINGS.includes(subject.type);
  return html`
    <div class="heading">
      ${details(NOUNS[subject.type], subject.pageUrl && pageLink(subject.pageUrl))}
      <h1>${parts.label(subject)}</h1>
    </div>
    ${happening && why ? nothing : verdict(life, status, repair)}
    <div class="columns">
      <div class="stack">
        ${repair ? repairPanel(repair) : nothing} ${timeline(life)}
        ${why?.runs.length ? runs(why.runs, ticks, happening) : nothing}
      </div>
      <div class="stack">${evidence(life, why, status, happening)} ${usedBy(tests)}</div>
    </div>
  `;
}

function verdict({ subject, verdict }, status, repair) {
  // Only a live page's word brings a repair to a locator that every run bears out.
  const doubted = status === "trusted" && repair;
  const [name, tone] = STATES[status] ?? CHANGES.retracted;
  const answer = doubted
    ? "It passed, but a live page disagrees."
    : (subject.type === "stable_locator" && ANSWERS[status]) || `${name}.`;
  return html`<p class="verdict ${doubted ? "warn" : tone}" role="status">
    <strong>${answer}</strong> ${visible(verdict)}
  </p>`;
}

function timeline({ events, more }) {
  const drawRow = ({ kind, cause }) =>
    row(
      badge(CHANGES[kind]),
      causes(cause).map((each) => html`<p>${each}</p>`),
      cause.commit && html`${time(cause.commit.date)} ${parts.commitLink(cause.commit)}`,
    );
  const key = ({ cause }) => cause.commit?.hash;
  const content = events.length
    ? html`<div class="timeline">${list(events.toReversed(), drawRow, key)}</div>`
    : empty("Nothing has changed how it stands lately.");
  return panel("Timeline", content, more ? "Older turns are left out" : "Newest first");
}

function runs(rows, ticks, happening) {
  const tick = ({ run, at, mark }) => {
    const [name, tone] = happening ? ["Happened", "bad"] : MARKS[mark];
    // The rows below are the keyboard's way to the runs, with 8 stops in place of 60.
    const target = href("run", { id: run });
    return html`<a class=${tone} href=${target} title="${name}: ${moment(at)}" tabindex="-1"></a>`;
  };
  const drawRow = (run) =>
    run.mark in REMARKS ? parts.runRow(run, MARKS[run.mark], REMARKS[run.mark]) : parts.runRow(run);
  return panel(
    "Latest runs",
    html`<div class="ticks" aria-hidden="true">${ticks.map(tick)}</div>
      ${list(rows.slice(0, RUNS_LISTED), drawRow)}`,
  );
}

function evidence(life, why, status, happening) {
  const { subject, standing, finds, lastHeld, replaces } = life;
  const locator = subject.type === "stable_locator";
  const held = lastHeld && runLink(lastHeld.id, moment(lastHeld.startedAt));
  return panel(
    "Evidence",
    facts({
      State: standing && !happening && badge(STATES[status]),
      Says: !locator && why?.text !== subject.label && visible(why?.text),
      Finds: visible(finds),
      Within: visible(life.region),
      Flaky: life.flaky && sentence(life.flaky),
      Projects: visible(life.projects),
      "Shared by": parts.codeLines(life.pages ?? []),
      "Needs a value": visible(life.parameters?.join(", ")),
      [locator ? "Passing runs" : "Runs"]: why && number(why.supportCount),
      Failures: locator && standing && number(standing.failureCount),
      [happening ? "Last seen" : "Last held"]: held,
      "Tried for":
        replaces && html`<a href=${href("locators", { q: replaces })}>${code(replaces)}</a>`,
      "Changed since": parts.codeLines(why?.changedScripts ?? []),
      Id: code(subject.id),
    }),
  );
}

function usedBy(tests) {
  const drawRow = (test) =>
    html`<div class="body">${parts.testLink(test)}${details(parts.placeOfTest(test))}</div>`;
  return tests.length ? panel("Tests", list(tests, drawRow), count(tests.length, "test")) : nothing;
}
