import { html, nothing } from "../lit.js";
import * as parts from "../parts.js";
import { STATES, count, sentence, visible } from "../words.js";

const { badge, code, details, empty, learningLink, listed, panel, row, runLink } = parts;

const STANDINGS = {
  rejected: [["Rejected", "bad"]],
  withheld: [["Withheld", "warn"], "Recall leaves the note out: another line of it is rejected"],
  contradicted: [STATES.contradicted, "What it names has failed since, and agents are told so"],
  stale: [STATES.stale, "Its scripts have changed since, and agents are told so"],
  accepted: [["Accepted", "good"]],
};

export const title = () => "Notes";
export const request = ({ all }) => ["notes", { all }];

export function draw({ file, problem, people, agents }) {
  const lede = "A line is accepted only if passing runs have proved everything that it names.";
  const group = (name, lines, none) =>
    panel(
      name,
      lines.total ? listed(lines, noteRow, (_, index) => index) : empty(none),
      lines.total ? count(lines.total, "line") : "",
    );
  const unwritten = html`Write one note a line in ${code(file)}. Each should name a URL, an element
  id or a locator.`;
  return html`
    ${parts.heading("Notes", lede)}
    <div class="stack">
      ${group("Agents' notes", agents, html`No agent has called ${code("memory_save_insight")}.`)}
      ${group(file, people, problem ? html`<span class="ink bad">${problem}</span>` : unwritten)}
    </div>
  `;
}

function noteRow({ line, status, reason, evidence, source, specPath }) {
  const [standing, doubt] = STANDINGS[status];
  return row(
    badge(standing),
    html`<p>${visible(line.replace(/^[-*+]\s+/, ""))}</p>
      ${details(
        doubt ?? visible(sentence(reason)),
        evidence.length && runLink(evidence[0], "latest run"),
        visible(specPath),
      )}`,
    source.startsWith("note_") ? learningLink(source, "The whole note") : nothing,
  );
}
