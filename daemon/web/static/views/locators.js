import { href } from "../address.js";
import { html, nothing } from "../lit.js";
import * as parts from "../parts.js";
import { STATES, number, visible } from "../words.js";

const { badge, choice, code, details, empty, learningLink, listed, pageLink, panel, row, time } =
  parts;

export const title = () => "Locators";
export const request = ({ q, page, status, all }) => ["locators", { q, page, status, all }];

export function draw({ counts, pasted, locators, similar }, { q, page, status }) {
  const filter = (each, name, n) =>
    n || each === status || !each
      ? choice(href("locators", { q, page, status: each }), name, each === status, n ?? 0)
      : nothing;
  const sum = (numbers) => numbers.reduce((total, n) => total + (n ?? 0), 0);
  const failing = [counts.broken, counts.contradicted];
  const isWorthAFilter = failing.every(Boolean) || status === "failing";
  const lede = page
    ? html`Those on ${pageLink(page)}. <a href=${href("locators", { q, status })}>Every page</a>`
    : "Every locator that a run has used, with those in trouble first.";
  return html`
    ${parts.heading("Locators", lede)}
    ${parts.searchField("Search locators", "Paste a line of a test, or type a page or a label", q)}
    <nav class="choices" aria-label="States">
      ${filter(undefined, "All", sum(Object.values(counts)))}
      ${filter("failing", "Failing", isWorthAFilter ? sum(failing) : 0)}
      ${Object.entries(STATES).map(([each, [name]]) => filter(each, name, counts[each]))}
    </nav>
    <div class="stack">
      <section class="panel" aria-label="Found">
        ${locators.total ? listed(locators, locatorRow) : empty(none(pasted, { q, page, status }))}
      </section>
      ${similar.total ? panel("Similar, but not the same", listed(similar, locatorRow)) : nothing}
    </div>
  `;
}

function none(pasted, { q, page, status }) {
  if (pasted.length && !status) {
    const where = page ? " on this page" : "";
    return html`No run has found or failed on ${code(pasted.join(" or "))}${where}.`;
  }
  return q || page || status ? "No locator matches." : "No run has shown a locator yet.";
}

export function locatorRow(entry) {
  const { id, locator, pageUrl, finds, status, passingRuns, failures, streak } = entry;
  const against = failures ? `${number(failures)} failed` : streak && `${number(streak)} missed`;
  const failed = against ? html`, <span class=${streak ? "ink bad" : ""}>${against}</span>` : "";
  const retired = entry.retired && status !== "retired" ? badge(STATES.retired) : nothing;
  return row(
    html`${badge(STATES[status])}${retired}`,
    html`${learningLink(id, code(locator))}
    ${details(pageLink(pageUrl), visible(finds), ...parts.scope(entry))}`,
    html`<p>${number(passingRuns)} passed${failed}</p>${time(entry.lastSeen)}`,
  );
}
