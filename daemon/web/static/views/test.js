// One test: a failing run beside its last pass, and its history in each project.

import { href } from "../address.js";
import { html, nothing, svg } from "../lit.js";
import * as parts from "../parts.js";
import { OUTCOMES, STANDINGS, count, duration, moment, number, visible } from "../words.js";
import { repairPanel } from "./repair.js";
import { flakeRate } from "./tests.js";

const { badge, code, details, empty, facts, list, panel, row, runLink } = parts;

const RUNS_LISTED = 5;
const STEPS_BEFORE = 2; // the first difference, that are always shown
const [SLOTS, SLOT, BAR, TALLEST, SHORTEST] = [30, 10, 8, 44, 3];

export const title = ({ row }) => row.test.title;
export const tab = () => "tests";
export const request = ({ id, run, beside }) => ["test", { id, run, beside }];

export function draw({ row: tested, days, histories, compared, diagnoses }, { all }) {
  const { test, status, projects } = tested;
  const inProjects = projects.map((each, index) => history(each, histories[index], days));
  return html`
    <div class="heading">
      ${details(badge(STANDINGS[status]), parts.placeOfTest(test))}
      <h1>${visible(test.title)}</h1>
    </div>
    ${
      compared
        ? html`<div class="columns">
            <div class="stack">
              ${diagnoses.map(dated(compared.now))} ${sideBySide(compared, all)}
            </div>
            <div class="stack">${inProjects}</div>
          </div>`
        : html`<div class="cards">${inProjects}</div>`
    }
  `;
}

/** The test may have passed since. */
const dated = (run) => (diagnosis) =>
  repairPanel(diagnosis, runLink(run.id, `Of the run on ${moment(run.startedAt)}`));

function history({ project, status, figures }, attempts, days) {
  const { failures, flakes, durationMs, change } = figures;
  const way = change > 0 ? "up" : "down";
  const since = change ? `, ${Math.round(100 * Math.abs(change))}% ${way}` : "";
  const drawRow = (attempt) =>
    row(
      badge(outcome(attempt)),
      html`${runLink(attempt.run.id, moment(attempt.run.startedAt))}
      ${details(
        duration(attempt.durationMs),
        attempt.retry && `retry ${attempt.retry}`,
        visible(attempt.run.gitBranch),
      )}`,
    );
  return panel(
    visible(project) || "History",
    html`${bars(attempts.toReversed())}
    ${facts({
      [`Last ${days} days`]: figures.attempts
        ? `${count(figures.attempts, "attempt")}, ${number(failures)} failed`
        : "No pass, and no unexpected failure",
      Flakes: flakes ? flakeRate(figures) : "None",
      "Median time": durationMs && duration(durationMs) + since,
    })}
    ${list(attempts.slice(0, RUNS_LISTED), drawRow, ({ run }) => run.id)}`,
    badge(STANDINGS[status]),
  );
}

const outcome = ({ run, flake }) => (flake ? ["Flaked", "warn"] : parts.outcomeOf(run));

/** A bar for each attempt, as tall as it was long. */
function bars(attempts) {
  const longest = Math.max(1, ...attempts.map((each) => each.durationMs));
  const bar = (attempt, index) => {
    const [name, tone] = outcome(attempt);
    const height = Math.max(SHORTEST, (TALLEST * attempt.durationMs) / longest);
    return svg`<a class=${tone} href=${href("run", { id: attempt.run.id })} tabindex="-1">
      <title>${name}: ${moment(attempt.run.startedAt)}, ${duration(attempt.durationMs)}</title>
      <rect x=${index * SLOT} y=${TALLEST - height} width=${BAR} height=${height} />
    </a>`;
  };
  const box = `0 0 ${Math.max(SLOTS, attempts.length) * SLOT} ${TALLEST}`;
  return html`<figure class="attempts">
    <svg viewBox=${box} preserveAspectRatio="none" aria-hidden="true">${attempts.map(bar)}</svg>
    <figcaption>Its latest attempts, each as tall as it was long</figcaption>
  </figure>`;
}

function sideBySide({ then, now, steps }, all) {
  const head = (run) =>
    html`<th scope="col">
      ${badge(parts.outcomeOf(run))} ${runLink(run.id, moment(run.startedAt))}
      ${details(visible(run.project), parts.revision(run))}
    </th>`;
  const last = steps.findLastIndex((pair) => pair.now && pair.now.part !== "cleanup");
  const stopped = OUTCOMES[now.status][1] === "bad";
  const same = steps.findIndex((pair) => pair.differs) - STEPS_BEFORE;
  const folded = all || same < 2 ? 0 : same;
  const fold = html`<tr>
    <td class="muted" colspan="2">The first ${folded} steps are the same. ${parts.showAll()}</td>
  </tr>`;
  const line = (pair, index) => {
    const unreached = stopped && index > last && !pair.now;
    return html`<tr class=${pair.differs && !unreached ? "differs" : ""}>
      ${then ? cell(pair.then, "No such step") : nothing}
      ${cell(pair.now, unreached ? "Not reached" : "No such step")}
    </tr>`;
  };
  const table = html`<table class="beside">
    <thead>
      <tr>
        ${then ? head(then) : nothing}${head(now)}
      </tr>
    </thead>
    <tbody>
      ${folded ? fold : nothing} ${steps.map(line).slice(folded)}
    </tbody>
  </table>`;
  const remark = then ? "Steps that differ are shaded" : "No earlier pass has steps";
  const none = empty("The artefacts hold no steps. A trace would.");
  return panel("Side by side", html`${table}${steps.length ? nothing : none}`, remark);
}

function cell(step, absence) {
  if (!step) return html`<td class="muted">${absence}</td>`;
  const { action, ok, locator, pageUrl, expected, found } = step;
  return html`<td>
    ${code([action, locator ?? pageUrl].filter(Boolean).join(" "))}
    ${ok ? nothing : badge(OUTCOMES.failed)}
    ${details(
      locator && visible(pageUrl),
      expected && `expects ${visible(expected)}`,
      found && `found ${visible(found)}`,
    )}
  </td>`;
}
