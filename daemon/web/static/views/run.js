// One run: where every piece of evidence leads.

import { html, nothing } from "../lit.js";
import * as parts from "../parts.js";
import { MARKS, OUTCOMES, count, visible } from "../words.js";

const { badge, code, details, empty, facts, learningLink, list, pageLink, panel, row, time } =
  parts;

export const title = ({ story }) => story.run.title;
export const request = ({ id }) => ["run", { id }];

export function draw({ story, durationMs, steps, earlierSteps }) {
  const { run, failure, bearings, changedScripts } = story;
  // The steps already lead to the locators.
  const others = bearings.filter(({ subject }) => !steps.some((s) => s.locatorId === subject.id));
  const bearing = ({ mark, subject }) =>
    parts.subjectRow(badge([MARKS[mark][0], "plain"]), subject, []);
  const revision = [run.gitBranch, run.gitCommit?.slice(0, 7)].filter(Boolean).join(" @ ");
  return html`
    <div class="heading">
      ${details(badge(OUTCOMES[run.status]), ...parts.placeOfRun(run))}
      <h1>${visible(run.title)}</h1>
    </div>
    <div class="columns">
      <div class="stack">
        ${failure ? panel("Error", html`<pre>${visible(failure)}</pre>`) : nothing}
        ${panel(
          "Steps",
          steps.length
            ? list(steps, stepRow, (_, index) => index)
            : empty("Its artefacts hold no steps. A trace would."),
          earlierSteps ? `After ${count(earlierSteps, "earlier step")}` : "",
        )}
        ${
          others.length
            ? panel(
                "What it bears on",
                list(others, bearing, (b) => b.mark + b.subject.id),
              )
            : nothing
        }
      </div>
      ${panel(
        "Run",
        facts({
          Started: time(run.startedAt),
          Took: `${(durationMs / 1000).toFixed(1)} s`,
          Retry: story.attempt,
          Git: revision && code(revision),
          "Read from": story.sources.join(", "),
          "Stored in": story.commit && parts.commitLink(story.commit),
          "Edited since":
            changedScripts.length && changedScripts.map((p) => html`<p>${code(p)}</p>`),
          Id: code(run.id),
        }),
      )}
    </div>
  `;
}

function stepRow({ action, ok, pageUrl, locator, locatorId, place }) {
  const target = locatorId ? learningLink(locatorId, code(locator)) : locator && code(locator);
  return row(
    code(action),
    html`${target ?? (pageUrl && pageLink(pageUrl))}
    ${details(target && pageUrl && pageLink(pageUrl), visible(place))}`,
    ok ? nothing : badge(OUTCOMES.failed),
  );
}
