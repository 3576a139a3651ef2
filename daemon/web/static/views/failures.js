// What is failing now, one row for each cause.

import { html, nothing } from "../lit.js";
import * as parts from "../parts.js";
import { CAUSES, count, number, sentence, visible } from "../words.js";

const { badge, code, details, empty, learningLink, list, listed, panel, row, runLink, time } =
  parts;

const TESTS_NAMED = 3;

export const title = () => "Failures";
export const tab = () => "tests";
export const request = ({ all }) => ["failures", { all }];

export const failureKey = ({ subject, runs }) => subject?.id ?? runs[0].id;

export function draw({ open, past }) {
  const group = (name, found, drawRow) =>
    panel(name, listed(found, drawRow, failureKey), number(found.total));
  const none = html`<div class="panel">${empty("No test is failing.")}</div>`;
  return html`
    ${parts.heading("Failures", "One for each cause. It is open until its tests pass.")}
    <div class="stack">
      ${open.total ? group("Open failures", open, openRow) : none}
      ${past.total ? group("Repeated failures, passed since", past, pastRow) : nothing}
    </div>
  `;
}

export function openRow({ cause, reason, locator, pageUrl, tests, runs }) {
  const [first] = runs;
  const only = tests === 1;
  const why = html`${locator ? html`${code(locator)}: ` : nothing}${visible(
    locator ? reason : sentence(reason),
  )}`;
  const projects = [...new Set(runs.map((run) => run.project))].filter(Boolean).sort();
  const each = html`<details class="inner">
    <summary>${titles(runs.map((run) => run.title))}</summary>
    ${list(runs, (run) => parts.runRow(run))}
  </details>`;
  return row(
    badge([count(tests, "test"), "bad"]),
    html`${runLink(first.id, only ? visible(first.title) : why)}
    ${details(
      CAUSES[cause][0],
      only && why,
      pageUrl && parts.pageLink(pageUrl),
      visible(projects.join(", ")),
    )}
    ${only ? nothing : each}`,
    time(first.startedAt),
  );
}

export function pastRow({ subject, runs, tests, lastSeen }) {
  const page = subject.pageUrl && parts.pageLink(subject.pageUrl);
  return row(
    badge([count(tests.length, "test"), "plain"]),
    html`${learningLink(subject.id, visible(subject.label))}
    ${details(count(runs, "run"), page, titles(tests))}`,
    time(lastSeen),
  );
}

function titles(all) {
  const distinct = [...new Set(all)];
  const more = distinct.length - TESTS_NAMED;
  return visible(distinct.slice(0, TESTS_NAMED).join(", ")) + (more > 0 ? ", and more" : "");
}
