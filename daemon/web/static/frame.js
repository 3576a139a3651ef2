// What surrounds every view.

import { href } from "./address.js";
import { html, nothing } from "./lit.js";
import { visible } from "./words.js";

const TABS = {
  overview: "Overview",
  tests: "Tests",
  locators: "Locators",
  recall: "Recall",
  map: "Map",
  review: "Review",
  history: "History",
  notes: "Notes",
};

export function frame({ workspace, head, tab, gone, busy, content }) {
  const link = ([name, label]) =>
    html`<a href=${href(name)} aria-current=${name === tab ? "page" : nothing}>${label}</a>`;
  return html`
    <a class="skip" href="#main" @click=${skip}>Skip to content</a>
    <header class="top">
      <div class="top-row">
        <a class="brand" href=${href("overview")}>
          <img src="/static/icon.svg" alt="" width="20" height="20" />qamem
          <span class="workspace">${workspace}</span>
        </a>
        ${head ? branch(head) : nothing}
        <nav aria-label="Views">
          ${Object.entries(TABS).map(link)}
        </nav>
        <span class="connection ${gone ? "bad" : "good"}">${gone ? "Stopped" : "Live"}</span>
      </div>
      ${
        gone
          ? html`<p class="gone" role="alert">
            <strong>The daemon has stopped,</strong> so this page no longer updates. Run
            <code>qamem ui</code> for a new link.
          </p>`
          : nothing
      }
    </header>
    <main id="main" tabindex="-1" aria-busy=${busy}>${content}</main>
  `;
}

function branch({ branch: name, commit }) {
  const short = commit.slice(0, 7);
  const note = `Beliefs rest on the runs in this checkout's git history, up to ${short}`;
  return html`<p class="branch" role="note" aria-label="Branch" title=${note}>
    ${name ? html`on <code>${visible(name)}</code>` : html`detached at <code>${short}</code>`}
  </p>`;
}

function skip(event) {
  event.preventDefault(); // the fragment names the view, and must stay as it is
  document.querySelector("main").focus();
}
