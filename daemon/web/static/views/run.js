// One run: where every piece of evidence leads.

import { href } from "../address.js";
import { html, nothing } from "../lit.js";
import * as parts from "../parts.js";
import { MARKS, OUTCOMES, duration, visible } from "../words.js";
import { repairPanel } from "./repair.js";

const { badge, code, details, empty, facts, learningLink, list, pageLink, panel, row, time } =
  parts;

const PARTS = { setup: "in set-up", cleanup: "in clean-up", handler: "in a locator handler" };

export const title = ({ story }) => story.run.title;
export const tab = () => "tests";
export const request = ({ id, all }) => ["run", { id, all }];

export function draw(data) {
  const { story, test, elsewhere, attempts, diagnoses, steps } = data;
  const { run, failure, bearings } = story;
  const own = parts.outcomeOf(run)[1] === "bad";
  const explained = (diagnosis) => repairPanel(diagnosis, own ? "" : "Of the attempt before");
  const failed = own && test && href("test", { id: test.id, run: run.id });
  return html`
    <div class="heading">
      ${details(badge(parts.outcomeOf(run)), ...parts.placeOfRun(run))}
      <h1>${test ? parts.testLink(test) : visible(run.title)}</h1>
    </div>
    ${
      elsewhere
        ? html`<p class="verdict plain" role="status">
            <strong>It does not count here.</strong> It ran outside this checkout's git history.
          </p>`
        : nothing
    }
    <div class="columns">
      <div class="stack">
        ${failure ? panel("Error", html`<pre>${visible(failure)}</pre>`) : nothing}
        ${diagnoses.map(explained)}
        ${panel(
          "Steps",
          steps.total
            ? parts.listed(steps, stepRow, (_, index) => index, "last")
            : empty("Its artefacts hold no steps. A trace would."),
          failed && steps.total ? html`<a href=${failed}>Beside its last pass</a>` : "",
        )}
        ${bearsOn(bearings, steps.rows)}
      </div>
      <div class="stack">
        ${about(data)} ${attempts.length > 1 ? retries(attempts, run) : nothing}
      </div>
    </div>
  `;
}

function about({ story, test, durationMs, viewport, mocks, failedRequests }) {
  const { run } = story;
  const request = ({ method, path, status }) => `${method} ${path}: ${status || "no answer"}`;
  return panel(
    "Run",
    facts({
      Project: visible(run.project),
      Groups: visible(run.groups.join(" > ")),
      Started: time(run.startedAt),
      Took: duration(durationMs),
      Retry: story.attempt,
      Git: parts.revision(run),
      Viewport: viewport,
      "Failed requests": parts.codeLines(failedRequests.map(request)),
      Mocked: parts.codeLines(mocks),
      "Read from": story.sources.join(", "),
      "Stored in": story.commit && parts.commitLink(story.commit),
      "Changed since": parts.codeLines(story.changedScripts),
      Id: code(run.id),
    }),
    test ? html`<a href=${href("test", { id: test.id })}>The test's history</a>` : "",
  );
}

function retries(attempts, shown) {
  const drawRow = (run) => {
    const retry = attempts.indexOf(run);
    const name = retry ? `Retry ${retry}` : "First attempt";
    const link = run.id === shown.id ? html`<strong>${name}</strong>` : parts.runLink(run.id, name);
    return row(badge(parts.outcomeOf(run)), link);
  };
  return panel("Attempts", list(attempts, drawRow));
}

function bearsOn(bearings, steps) {
  // The steps already lead to the locators.
  const others = bearings.filter(({ subject }) => !steps.some((s) => s.locatorId === subject.id));
  const drawRow = ({ mark, subject }) =>
    parts.subjectRow(badge([MARKS[mark][0], "plain"]), subject, []);
  const key = ({ mark, subject }) => mark + subject.id;
  return others.length ? panel("What it bears on", list(others, drawRow, key)) : nothing;
}

function stepRow({ action, ok, pageUrl, locator, locatorId, expected, place, part }) {
  const target = locatorId ? learningLink(locatorId, code(locator)) : locator && code(locator);
  return row(
    code(action),
    html`${target ?? (pageUrl && pageLink(pageUrl))}
    ${details(
      target && pageUrl && pageLink(pageUrl),
      expected && `expects ${visible(expected)}`,
      visible(place),
      PARTS[part],
    )}`,
    ok ? nothing : badge(OUTCOMES.failed),
  );
}
