// Commits, and a diff of `from`..`to`, of the last `hours`, of the git `branch` or of one commit.

import { go, href } from "../address.js";
import { arrivals, causes, kindsIn } from "../changes.js";
import { html, nothing } from "../lit.js";
import * as parts from "../parts.js";
import { CHANGES, STATES, hoursAgo, number, spanOf, visible, zone } from "../words.js";

const { badge, choice, code, details, empty, list, panel, time } = parts;

const SPANS = [
  [undefined, "Last commit"],
  ["24", "Since yesterday"],
  ["168", "Last 7 days"],
];
const SWAPPED = "The ends were swapped, so that the earlier comes first.";
const EDITS_NAMED = 5;
const HEADER_HEIGHT = 64;
const FOLDED = ["promoted", "gained", "current", "reinforced"];

export const title = () => "History";
export const request = ({ start }) => ["commits", { start }];
export const requestExtra = ({ from, to, hours, branch, all }) => {
  const start = /^\d{1,5}$/.test(hours) ? hoursAgo(hours) : from;
  const spans = { fromSpan: spanOf(start), toSpan: spanOf(to) };
  return { changes: ["changes", { from: start, to, ...spans, branch, all }] };
};

/** A commit may be chosen far below the changes that it brings up. */
export function arrived(changed) {
  const changes = document.querySelector(".columns > .panel");
  const isAbove = changes?.getBoundingClientRect().top < HEADER_HEIGHT;
  if (isAbove && (changed("from") || changed("to"))) changes.scrollIntoView();
}

export function draw(log, params, { changes: { data: changes, error } = {} }) {
  const custom = params.from || params.to || params.branch;
  const lede = `Each ingest and each edit is a commit. Compare any two, or type a time such as
    2026-05-15 14:00. Times are in ${zone}.`;
  const instead = error ?? (changes ? "This is no git branch of its own." : "Comparing…");
  return html`
    ${parts.heading("History", lede)}
    <nav class="choices" aria-label="Spans">
      ${SPANS.map(([hours, name]) =>
        choice(href("history", { hours }), name, !custom && hours === params.hours),
      )}
      ${choice(href("history", { branch: 1 }), "This branch", params.branch)}
      ${refsForm(params)}
    </nav>
    <div class="columns">
      ${changes?.review ? diff(changes) : html`<div class="panel">${empty(instead)}</div>`}
      <div class="commits">${commits(log, params, changes?.review)}</div>
    </div>
  `;
}

function refsForm({ from = "", to = "", start }) {
  const submit = (event) => {
    event.preventDefault();
    go("history", { ...Object.fromEntries(new FormData(event.target)), start });
  };
  const field = (name, label, value, hint) =>
    html`<label>${label} <input name=${name} value=${value} placeholder=${hint} /></label>`;
  return html`<form class="refs" @submit=${submit}>
    ${field("from", "From", from, "hash, tag, time")} ${field("to", "to", to, "HEAD")}
    <button>Compare</button>
  </form>`;
}

function commits({ commits, more }, { start, ...compared }, review) {
  const drawRow = ({ hash, date, message, tags }) => {
    const end = ["to", "from"].find((each) => review?.[each].hash === hash);
    const since = href("history", { from: hash, to: compared.to, start });
    return html`<div class="body commit" aria-current=${end === "to" ? "true" : nothing}>
      <a class="subject" href=${href("history", { to: hash, start })}>
        ${visible(message.split("\n")[0])}
      </a>
      ${details(
        code(hash.slice(0, 8)),
        time(date),
        ...tags.map((tag) => badge([tag, "info"])),
        end ? html`<strong>${end}</strong>` : html`<a href=${since}>compare from here</a>`,
      )}
    </div>`;
  };
  const from = (hash, text) =>
    html`<a href=${href("history", { ...compared, start: hash })}>${text}</a>`;
  return panel(
    "Commits",
    html`${list(commits, drawRow, (commit) => commit.hash)}
    ${more ? empty(from(commits.at(-1).hash, "Older commits")) : nothing}`,
    start ? from(undefined, "Newest") : "",
  );
}

function diff({ review, since, until, swapped }) {
  const kinds = kindsIn(review);
  const [from, to] = [review.from, review.to].map(({ hash }) => code(hash.slice(0, 8)));
  const edits = review.edits.slice(0, EDITS_NAMED).map(code);
  // The last commit may be older than the start of the span.
  const last = until ?? review.to.date;
  const end = since > last ? "on" : html`to ${time(last)}`;
  const summary = html`<div class="padded">
    ${swapped ? html`<p class="ink warn" role="status">${SWAPPED}</p>` : nothing}
    <p>From ${time(since ?? review.from.date)} ${end}</p>
    ${details(...arrivals(review), ...edits, review.edits.length > edits.length && "and more")}
  </div>`;
  // What is only good news stays folded while there is something to attend to.
  const urgent = kinds.some((kind) => !FOLDED.includes(kind));
  const groups = kinds.map((kind) => group(review, kind, !(urgent && FOLDED.includes(kind))));
  const none = empty(
    review.from.hash === review.to.hash
      ? "Nothing was committed in this span."
      : "No belief changed between these commits.",
  );
  return panel("Changes", html`${summary}${kinds.length ? groups : none}`, html`${from} → ${to}`);
}

function group(review, kind, open) {
  const changes = review.changes.filter((change) => change.kind === kind);
  const key = (change) => change.subject.id;
  return html`<details class="group" ?open=${open}>
    <summary>${badge(CHANGES[kind])} ${number(review.counts[kind])}</summary>
    ${parts.listed({ rows: changes, total: review.counts[kind] }, changeRow, key)}
  </details>`;
}

function changeRow({ kind, subject, before, after, cause }) {
  const [was, now] = [before, after].map((standing) => standing && STATES[standing.state][0]);
  const turned = was && now && was !== now && !kind.endsWith("failed");
  return parts.subjectRow(nothing, subject, causes(cause, 1), turned ? `${was} → ${now}` : "");
}
