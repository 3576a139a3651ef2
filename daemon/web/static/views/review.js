// The present changes: whether each edited test was repaired, or only made green.

import { go, href } from "../address.js";
import { html, nothing } from "../lit.js";
import * as parts from "../parts.js";
import { VERDICTS, count, number, sentence, visible } from "../words.js";
import { testKey } from "./tests.js";

const { badge, choice, code, details, empty, list, panel, row } = parts;

export const title = () => "Review";
export const request = ({ ref, branch }) => ["review", { ref, branch }];

export function draw(data, { ref = "", branch }) {
  const submit = (event) => {
    event.preventDefault();
    go("review", { ref: event.target.elements.ref.value.trim() });
  };
  return html`
    ${parts.heading("Review", "Whether each edited test was repaired, or only made green.")}
    <nav class="choices" aria-label="Changes">
      ${choice(href("review"), "Uncommitted changes", !ref && !branch)}
      ${choice(href("review", { branch: 1 }), "This branch", branch)}
      <form class="refs" @submit=${submit}>
        <label>Since <input name="ref" value=${ref} placeholder="a git commit" /></label>
        <button>Review</button>
      </form>
    </nav>
    ${data.problem ? html`<div class="panel">${empty(data.problem)}</div>` : verdicts(data)}
  `;
}

function verdicts({ commit, base, tests }) {
  const since = html`${code(commit.slice(0, 7))}${base ? `, on ${visible(base)}` : ""}`;
  if (!tests.length) {
    return html`<div class="panel">${empty(html`No test's scripts differ from ${since}.`)}</div>`;
  }
  const unrun = tests.filter(({ review }) => review.verdict === "not_run").length;
  const unsound = tests.filter(({ review }) => !review.sound).length - unrun;
  const doubts = [
    unsound && `${number(unsound)} not sound`,
    unrun && `${number(unrun)} still to be run`,
  ].filter(Boolean);
  return html`<p class="verdict ${unsound ? "bad" : unrun ? "warn" : "good"}" role="status">
      <strong>${doubts.join(", ") || "Every change is sound"}.</strong>
      ${count(tests.length, "test")} changed since ${since}.
    </p>
    ${panel("Edited tests", list(tests, reviewRow, testKey))}`;
}

export function reviewRow({ test, review: { verdict, reason, project, before, after } }) {
  const compared = href("test", { id: test.id, run: after, beside: before });
  return row(
    badge(VERDICTS[verdict]),
    html`${before || after ? parts.testLink(test) : visible(test.title)}
      <p>${visible(sentence(reason))}</p>
      ${details(parts.placeOfTest(test), visible(project))}`,
    before && after ? html`<a href=${compared}>Before and after</a>` : nothing,
  );
}
