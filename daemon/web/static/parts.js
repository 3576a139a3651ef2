// The pieces that several views are made of.

import { amend, current, href } from "./address.js";
import { html, nothing, repeat } from "./lit.js";
import { NOUNS, OUTCOMES, fullTime, moment, number, visible } from "./words.js";

const TYPING_MS = 200;
const LONGEST_ADDRESS = 2_000_000; // that browsers keep
const PROSE = new Set(["insight", "agent_episode", "fragile_step", "page_visit"]);

export const badge = ([label, tone]) => html`<span class="badge ${tone}">${label}</span>`;

export const code = (text) => html`<code>${visible(text)}</code>`;

export const time = (at) => html`<time datetime=${at} title=${fullTime(at)}>${moment(at)}</time>`;

export const empty = (text) => html`<p class="empty">${text}</p>`;

export const learningLink = (id, content) =>
  html`<a class="subject" href=${href("learning", { id })}>${content}</a>`;

export const runLink = (id, text = code(id)) => html`<a href=${href("run", { id })}>${text}</a>`;

export const pageLink = (page) =>
  page ? html`<a class="quiet" href=${href("map", { page })}>${code(page)}</a>` : "page unknown";

export const testLink = ({ id, title }) =>
  html`<a class="subject" href=${href("test", { id })}>${visible(title)}</a>`;

export const commitLink = ({ hash }) =>
  html`<a class="quiet" href=${href("history", { to: hash })}>${code(hash.slice(0, 8))}</a>`;

export const label = ({ type, label }) => (PROSE.has(type) ? visible(label) : code(label));

/** A line of small print. Parts that are absent leave no gap. */
export const details = (...parts) =>
  html`<p class="details">${parts.filter(Boolean).map((part) => html`<span>${part}</span>`)}</p>`;

export const row = (lead, body, end = nothing) => html`
  <div class="lead">${lead}</div>
  <div class="body">${body}</div>
  <div class="end">${end}</div>
`;

/** Keyed, so that a row keeps the focus when a live update puts another above it. */
export const list = (items, draw, key = (item) => item.id) =>
  items.length
    ? html`<ul class="rows">${repeat(items, key, (item) => html`<li>${draw(item)}</li>`)}</ul>`
    : nothing;

export function showAll() {
  const { name, params } = current();
  return html`<a href=${href(name, { ...params, all: 1 })}>Show all</a>`;
}

/** A list that the daemon may have cut. */
export function listed({ rows, total }, draw, key, which = "first") {
  const cut = `These are the ${which} ${number(rows.length)} of ${number(total)}.`;
  return html`${list(rows, draw, key)}
  ${total > rows.length ? empty(html`${cut} ${showAll()}`) : nothing}`;
}

export const codeLines = (texts) => texts.length && texts.map((text) => html`<p>${code(text)}</p>`);

export const panel = (title, content, aside = nothing) => html`
  <section class="panel" aria-label=${title}>
    <header>
      <h2>${title}</h2>
      <div class="aside">${aside}</div>
    </header>
    ${content}
  </section>
`;

export const heading = (title, lede) =>
  html`<div class="heading">
    <h1>${title}</h1>
    <p>${lede}</p>
  </div>`;

/** Named values. One that is absent is left out. */
export const facts = (values) =>
  html`<dl class="facts">
    ${Object.entries(values)
      .filter(([, value]) => value)
      .map(([name, value]) => html`<dt>${name}</dt><dd>${value}</dd>`)}
  </dl>`;

export const subjectRow = (lead, subject, more, end) =>
  row(
    lead,
    html`${learningLink(subject.id, label(subject))}
    ${details(NOUNS[subject.type], subject.pageUrl && pageLink(subject.pageUrl), ...more)}`,
    end,
  );

/** Where a fact holds, what it needs, and how often it flakes. */
export const scope = ({ region, pages, projects, parameters, flaky }) =>
  [
    region && `in the ${region}`,
    pages?.length > 1 && "on other pages too",
    projects,
    parameters && `needs ${parameters.join(", ")}`,
    flaky,
  ].map((words) => words && visible(words));

/** What tells a test from its namesakes. */
export const placeOfTest = ({ specPath, groups }) => visible([specPath, ...groups].join(" > "));

export const placeOfRun = (run) => [placeOfTest(run), visible(run.project)];

export function revision({ gitBranch, gitCommit }) {
  const words = [gitBranch, gitCommit?.slice(0, 7)].filter(Boolean).join(" @ ");
  return words && code(words);
}

/** As Playwright counts it. */
export function outcomeOf({ status, expectedToFail }) {
  if (expectedToFail && status === "failed") return ["Failed as expected", "plain"];
  return expectedToFail && status === "passed" ? ["Passed unexpectedly", "bad"] : OUTCOMES[status];
}

export const runRow = (run, standing = outcomeOf(run), remark = null) =>
  row(
    badge(standing),
    html`${runLink(run.id, visible(run.title))}${details(...placeOfRun(run), remark)}`,
    time(run.startedAt),
  );

export const choice = (target, text, chosen, tally) =>
  html`<a class="choice" href=${target} aria-current=${chosen ? "true" : nothing}>
    ${text}${tally === undefined ? nothing : html`<span>${number(tally)}</span>`}
  </a>`;

let typing;

/**
 * Its text is the parameter `q`, with any line ends that are pasted. Only the default value is
 * bound, so no reply undoes a key.
 */
export function searchField(name, placeholder, text = "") {
  const apply = (field, delay) => {
    clearTimeout(typing);
    const fits = href("", { q: field.value }).length < LONGEST_ADDRESS;
    field.setCustomValidity(fits ? "" : "This is too long for the page. Paste the failure alone.");
    if (!field.reportValidity()) return;
    const address = location.hash;
    typing = setTimeout(() => location.hash === address && amend({ q: field.value }), delay);
  };
  const enter = (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    apply(event.target, 0);
  };
  return html`<form class="search" role="search">
    <textarea
      role="searchbox"
      rows="1"
      aria-label=${name}
      aria-keyshortcuts="/"
      placeholder=${placeholder}
      spellcheck="false"
      .defaultValue=${text}
      @keydown=${enter}
      @input=${(event) => apply(event.target, TYPING_MS)}
    ></textarea>
    <kbd aria-hidden="true">/</kbd>
  </form>`;
}
