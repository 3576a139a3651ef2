// A diagnosis: why it failed, what has and has not mended it, and the edit that may.

import { html, nothing } from "../lit.js";
import { badge, code, details, learningLink, list, panel, row } from "../parts.js";
import { CAUSES, sentence, visible } from "../words.js";

export function repairPanel(repair, aside) {
  const { cause, locator, reason, advice, warnings } = repair;
  const { verified, candidates, alreadyFailed, edit } = repair;
  const untried = candidates.filter(
    (each) => !verified.some((fix) => fix.locator === each.locator),
  );
  const options = [
    ...verified.map((fix) => fixRow(["Verified", "good"], fix, "a test passed with it")),
    ...(verified.length ? [] : untried.map(candidateRow)),
    ...alreadyFailed.map((fix) => fixRow(["Failed", "bad"], fix, fix.reason)),
  ];
  return panel(
    repair.suggestion ? "Suggested fix" : "Diagnosis",
    html`
      <div class="padded">
        <p>
          ${badge(CAUSES[cause])} ${locator ? html`${code(locator)}:` : nothing}
          ${visible(locator ? reason : sentence(reason))}. ${advice}
        </p>
        ${repair.failedAt ? details(html`Failed at ${code(repair.failedAt)}`) : nothing}
        ${warnings.map((warning) => html`<p class="ink warn">${visible(warning)}</p>`)}
      </div>
      ${list(
        options,
        (option) => option,
        (_, index) => index,
      )}
      ${edit.map(editBlock)}
      ${disclosure("What changed on the page", repair.pageChanges.join("\n"))}
      ${disclosure("The error", repair.detail ?? repair.error)}
      ${disclosure("The browser's console", repair.console.join("\n"))}
    `,
    aside,
  );
}

const fixRow = (state, { id, locator, change }, remark) =>
  row(badge(state), html`${learningLink(id, code(locator ?? change))}${details(remark)}`);

const candidateRow = ({ locator, score, why, live }) =>
  row(
    badge(["Candidate", "info"]),
    html`${code(locator)}${details(visible(why), live && `on a live page: ${live}`)}`,
    `score ${score.toFixed(2)}`,
  );

const editBlock = (edit) => html`
  <figure class="edit">
    <figcaption>${code(`${edit.file}:${edit.line}`)} ${visible(edit.reason)}</figcaption>
    ${
      edit.new
        ? html`<pre class="bad"><del>${visible(edit.old)}</del></pre>
          <pre class="good"><ins>${visible(edit.new)}</ins></pre>`
        : html`<pre>${visible(edit.old)}</pre>`
    }
  </figure>
`;

const disclosure = (name, text) =>
  text ? html`<details><summary>${name}</summary><pre>${visible(text)}</pre></details>` : nothing;
