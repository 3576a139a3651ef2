import { href } from "../address.js";
import { html, nothing } from "../lit.js";
import * as parts from "../parts.js";
import { STANDINGS, count, duration, number, percent, visible } from "../words.js";

const { badge, choice, details, empty, listed, row, time } = parts;

export const title = () => "Tests";
export const request = ({ q, status, all }) => ["tests", { q, status, all }];

export const testKey = ({ test }) => test.id;

export function draw({ counts, days, tests }, { q, status }) {
  const total = Object.values(counts).reduce((sum, n) => sum + n, 0);
  const filter = (each, name, n) =>
    choice(href("tests", { q, status: each }), name, each === status, n);
  const lede = html`Every test that has run, with its flakes over ${count(days, "day")}.
    <a href=${href("failures")}>Failures by cause</a>`;
  const none = empty(q || status ? "No test matches." : "No test has run yet.");
  return html`
    ${parts.heading("Tests", lede)}
    ${parts.searchField("Search tests", "Part of a title, a spec or a project", q)}
    <nav class="choices" aria-label="States">
      ${filter(undefined, "All", total)}
      ${Object.entries(STANDINGS).map(([each, [name]]) =>
        counts[each] || each === status ? filter(each, name, counts[each] ?? 0) : nothing,
      )}
    </nav>
    <section class="panel" aria-label="Found">
      ${tests.total ? listed(tests, testRow, testKey) : none}
    </section>
  `;
}

export const flakeRate = ({ flakes, attempts }) =>
  `${number(flakes)} of ${count(attempts, "attempt")} (${percent(flakes, attempts)})`;

export function testRow({ test, status, projects, lastRun }) {
  const attempts = projects.reduce((total, each) => total + each.figures.attempts, 0);
  const differing = projects.filter((each) => each.status === status);
  const names = visible(differing.map((each) => each.project || "no project").join(", "));
  const flaked = projects.filter((each) => each.figures.flakes);
  const rate = ({ project, figures }) =>
    `flaked in ${flakeRate(figures)}${projects.length > 1 ? ` in ${visible(project)}` : ""}`;
  const longest = Math.max(...projects.map((each) => each.figures.durationMs));
  const figures = [attempts && count(attempts, "attempt"), longest && duration(longest)];
  return row(
    badge(STANDINGS[status]),
    html`${parts.testLink(test)}
    ${details(
      parts.placeOfTest(test),
      differing.length < projects.length && `${STANDINGS[status][0].toLowerCase()} in ${names}`,
      ...flaked.map(rate),
    )}`,
    html`<p>${figures.filter(Boolean).join(", ")}</p>${time(lastRun)}`,
  );
}
