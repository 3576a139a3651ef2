import { href } from "../address.js";
import { html, nothing } from "../lit.js";
import * as parts from "../parts.js";
import { STATES, number, visible } from "../words.js";

const { badge, choice, code, details, empty, learningLink, list, pageLink, row, time } = parts;

export const title = () => "Locators";
export const request = ({ q, status }) => ["locators", { q, status }];

export function draw({ counts, locators }, { q, status }) {
  const total = Object.values(counts).reduce((sum, n) => sum + n, 0);
  const wanted = status ? (counts[status] ?? 0) : total;
  const filter = (each, name, n) =>
    choice(href("locators", { q, status: each }), name, each === status, n);
  const none = q || status ? "No locator matches." : "No run has shown a locator yet.";
  return html`
    ${parts.heading("Locators", "Every locator that a run has used, with those in trouble first.")}
    ${parts.searchField("Search locators", "Paste a locator, or type a page or a label", q)}
    <nav class="choices" aria-label="States">
      ${filter(undefined, "All", total)}
      ${Object.entries(STATES).map(([each, [name]]) =>
        counts[each] || each === status ? filter(each, name, counts[each] ?? 0) : nothing,
      )}
    </nav>
    <div class="panel">
      ${locators.length ? list(locators, locatorRow) : empty(none)}
      ${
        wanted > locators.length
          ? empty(
              `These are the first ${locators.length} of ${number(wanted)}. Search for the rest.`,
            )
          : nothing
      }
    </div>
  `;
}

const scope = ({ region, projects, parameters }) =>
  [region && `in the ${region}`, projects, parameters && `needs ${parameters.join(", ")}`].map(
    (words) => words && visible(words),
  );

export function locatorRow(entry) {
  const { id, locator, pageUrl, finds, status, passingRuns, failures, streak } = entry;
  const against = failures ? `${number(failures)} failed` : streak && `${number(streak)} missed`;
  const failed = against ? html`, <span class=${streak ? "ink bad" : ""}>${against}</span>` : "";
  return row(
    html`${badge(STATES[status])}${entry.retired && status !== "retired" ? badge(STATES.retired) : ""}`,
    html`${learningLink(id, code(locator))}${details(pageLink(pageUrl), visible(finds), ...scope(entry))}`,
    html`<p>${number(passingRuns)} passed${failed}</p>${time(entry.lastSeen)}`,
  );
}
