import { href } from "../address.js";
import { html, nothing } from "../lit.js";
import * as parts from "../parts.js";
import { NOUNS, STATES, count, number, visible } from "../words.js";

const { badge, choice, details, empty, learningLink, list, panel } = parts;

const MODES = { hybrid: "Hybrid", lexical: "Words", vector: "Meaning", structured: "By page" };
const TERMS = {
  relevance: "How well it answers the question",
  support: "How many runs bear it out",
  recency: "How lately it held",
  contradictions: "How often it has failed",
  staleness: "Whether its scripts have changed",
  outcome: "What kind of evidence it is",
};
const COSTLY_BELOW = 0.93;
const REASONS = {
  zero_results: "Memory knows nothing close to that, and tells an agent so.",
  indexing: "The search index is still catching up.",
  embed_failed: "The model is not available, and no words matched.",
  index_unavailable: "The search index is not available, and no words matched.",
  disabled: "Recall is switched off, so agents get nothing.",
  shadow: "Shadow mode is on: recall runs, and agents get nothing.",
};
const EXAMPLES = ["What broke, and how was it repaired?", "Which locator signs a user in?"];

export const title = () => "Recall";
export const request = ({ q, mode, brief }) => ["recall", { q, mode, brief }];
export const isSettling = ({ reason }) => reason === "indexing";

export function draw(data, { q, mode = "hybrid", brief }) {
  return html`
    ${parts.heading("Recall", "Ask as an agent would, and see why each answer ranks as it does.")}
    ${parts.searchField("Ask memory", "A question, a locator, or a failed run's console", q)}
    <nav class="choices" aria-label="Modes">
      ${Object.entries(MODES).map(([each, name]) =>
        choice(href("recall", { q, mode: each, brief }), name, each === mode),
      )}
      <span class="refs">
        ${choice(href("recall", { q, mode }), "Full reply", !brief)}
        ${choice(href("recall", { q, mode, brief: 1 }), html`With <code>--brief</code>`, brief)}
      </span>
    </nav>
    ${q?.trim() ? answer(data, mode) : invitation()}
  `;
}

function invitation() {
  const example = (q) => html`<a href=${href("recall", { q })}>${q}</a>`;
  return html`<div class="panel">
    ${empty(html`Try ${example(EXAMPLES[0])} or ${example(EXAMPLES[1])}<br />
      What you ask here is not logged, and counts as no agent's session.`)}
  </div>`;
}

function answer({ aboutTheSuite, hits, mode, reason, context, reply }, asked) {
  const served = mode === asked ? "" : `Fell back to: ${MODES[mode]}`;
  const results = html`${reason === "ok" ? nothing : empty(REASONS[reason] ?? reason)}
  ${list(aboutTheSuite, (text) => html`<p class="body">${visible(text)}</p>`, String)}
  ${list(hits, hitRow, (hit) => hit.subject.id)}`;
  const sent = html`${context ? html`<pre data-part="context">${context}</pre>` : nothing}
    <details ?open=${!context}>
      <summary>The whole reply, as sent over MCP</summary>
      <pre data-part="reply">${reply}</pre>
    </details>`;
  return html`<div class="columns wide-side">
    ${panel("Results", results, served)}
    ${panel("What an agent receives", sent, count(reply.length, "character"))}
  </div>`;
}

function term(name, value) {
  const costly = name !== "relevance" && value < COSTLY_BELOW;
  return html`<div title=${TERMS[name]} class=${costly ? "ink warn" : ""}>
    <dt>${name}</dt>
    <dd>${value.toFixed(2)}</dd>
  </div>`;
}

const about = (hit) => [
  hit.status !== "trusted" && badge(STATES[hit.status]),
  NOUNS[hit.subject.type],
  hit.subject.pageUrl && parts.pageLink(hit.subject.pageUrl),
  ...parts.scope(hit),
];

function hitRow(hit) {
  const { subject, score, terms, coverage, cosine, warning, evidence, also } = hit;
  const measures = [
    coverage !== null && `${Math.round(100 * coverage)}% of the words`,
    cosine !== null && `cosine ${cosine.toFixed(2)}`,
  ];
  const { rows, total } = evidence;
  const some = rows.length < total ? `latest ${number(rows.length)} of ` : "";
  return html`<div class="body hit">
    <div class="hit-top">
      <p>${learningLink(subject.id, parts.label(subject))}</p>
      <strong title="The product of the terms below">${score.toFixed(3)}</strong>
    </div>
    ${details(...about(hit), ...measures)}
    ${warning ? html`<p class="ink warn">${visible(warning)}</p>` : nothing}
    <dl class="terms">
      ${Object.keys(TERMS).map((name) => term(name, terms[name]))}
    </dl>
    ${also.length ? html`<ul class="also" aria-label="Also">${also.map(alsoRow)}</ul>` : nothing}
    <details class="inner">
      <summary>Evidence: ${some}${count(total, "run")}</summary>
      ${list(rows, parts.runRow)}
    </details>
  </div>`;
}

const alsoRow = (hit) =>
  html`<li>
    <span class="muted">Also</span> ${learningLink(hit.subject.id, parts.label(hit.subject))}
    ${details(...about(hit), `score ${hit.score.toFixed(3)}`)}
  </li>`;
