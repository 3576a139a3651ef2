// What became of learnings between two commits, and what caused it.

import { html } from "./lit.js";
import { code, runLink } from "./parts.js";
import { CHANGES, count, number, visible } from "./words.js";

export const kindsIn = (review) => Object.keys(CHANGES).filter((kind) => review.counts[kind]);

export function arrivals({ runs, edits }) {
  const outcomes = `${number(runs.passed)} passed, ${number(runs.failed)} failed`;
  return [
    runs.total > 0 && `${count(runs.total, "run")}: ${outcomes}`,
    edits.length > 0 && `${count(edits.length, "script")} edited`,
  ];
}

export const causes = ({ runs, edits, reverts }, most = Infinity) => [
  ...reverts.map((reason) => `reverted: ${visible(reason)}`),
  ...edits.map((path) => html`edit of ${code(path)}`),
  ...runs.slice(0, most).map((run) => html`${verb(run)} in ${runLink(run.id, visible(run.title))}`),
];

function verb({ mark, status }) {
  if (mark === "support") return status === "passed" ? "passed" : "seen";
  return mark === "replaced" ? "replaced by a repair" : mark;
}
