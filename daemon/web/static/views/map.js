import { go, href } from "../address.js";
import { graph, reveal, zoomButtons } from "../graph.js";
import { html, nothing } from "../lit.js";
import * as parts from "../parts.js";
import { STATES, count, number, visible } from "../words.js";

const { badge, code, details, empty, learningLink, listed, pageLink, panel, row } = parts;

export const title = () => "Map";
export const request = ({ page, all }) => ["map", { page, all }];
export const arrived = reveal;

export function draw({ names, pages, links, chosen, similar }, { page, all }) {
  const top = parts.heading("Map", "The pages that runs have visited, and how they got there.");
  if (!names.length) {
    return html`${top}<div class="panel">${empty("No run has shown a page. Traces do.")}</div>`;
  }
  const name = chosen?.page.name;
  const cut = html`Drawn: ${number(pages.length)} of ${count(names.length, "page")} and
  ${number(links.rows.length)} of ${count(links.total, "link")}, those that are failing or near this
  page first. ${parts.showAll()}`;
  const isCut = pages.length < names.length || links.rows.length < links.total;
  return html`
    ${top} ${chosen ? nothing : unknown(page, similar)}
    <div class="stack">
      ${panel(
        count(names.length, "page"),
        html`${graph(pages, links.rows, name, { all })} ${isCut ? empty(cut) : nothing}`,
        html`${zoomButtons()} ${chooser(names, name, all)}`,
      )}
      ${chosen ? onePage(chosen) : nothing}
    </div>
  `;
}

const unknown = (page, similar) =>
  html`<p class="verdict warn" role="status">
    <strong>No run has been on ${code(page)}.</strong>
    ${similar.length ? html`These have it in their names:` : "Choose a page from the map."}
    ${similar.map((name) => html`<a href=${href("map", { page: name })}>${code(name)}</a> `)}
  </p>`;

const chooser = (names, chosen, all) => html`
  <select aria-label="Page" @change=${(event) => go("map", { page: event.target.value, all })}>
    <option value="" disabled hidden .selected=${!chosen}>Choose a page</option>
    ${names.map(
      (name) => html`<option value=${name} .selected=${name === chosen}>${visible(name)}</option>`,
    )}
  </select>
`;

const onePage = (chosen) => html`
  <div class="chosen">
    <h2>${code(chosen.page.name)}</h2>
    <a href=${href("locators", { page: chosen.page.name })}>Its locators</a>
  </div>
  <div class="columns wide-side">${elements(chosen)} ${routes(chosen)}</div>
`;

function elements({ page, locators, elements: others }) {
  const located = (entry) =>
    row(
      badge(STATES[entry.status]),
      html`${learningLink(entry.id, code(entry.locator))}
      ${details(visible(entry.finds), ...parts.scope(entry))}`,
    );
  const other = ({ role, name }) =>
    row(html`<span class="muted">${role || "element"}</span>`, visible(name));
  const rest = html`<h3>With no proven locator</h3>
    ${listed(others, other, ({ role, name }) => `${role} ${name}`)}`;
  const none = page.redirects
    ? "It only redirects, so no run has seen anything on it."
    : "No run has recorded this page's elements. A trace with snapshots would.";
  return panel(
    "Elements",
    html`${listed(locators, located)} ${others.total ? rest : nothing}
    ${locators.total + others.total ? nothing : empty(none)}`,
    "Those in trouble first",
  );
}

function routes({ page, routes: found }) {
  const drawRow = ({ id, source, target, via, isRedirect, runs, status }) =>
    html`<div class="body">
      <p>${source === page.name ? html`To ${pageLink(target)}` : html`From ${pageLink(source)}`}</p>
      ${learningLink(id, via ? code(via) : isRedirect ? "By redirect" : "By itself")}
      ${details(status !== "trusted" && badge(STATES[status]), count(runs, "run"))}
    </div>`;
  const none = empty("Runs have only opened it directly.");
  return panel("Ways in and out", found.total ? listed(found, drawRow) : none);
}
