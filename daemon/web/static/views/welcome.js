// What stands in for a view: before the first run, and when a view cannot be had.

import { href } from "../address.js";
import { html } from "../lit.js";

export const welcome = (runsElsewhere) => html`
  <section class="welcome">
    <h1>Nothing is remembered ${runsElsewhere ? "on this branch" : "yet"}</h1>
    <p>qamem believes only what real test runs have proved. Give it one, and this page fills in.</p>
    <h2>Run your tests through it</h2>
    <pre>qamem run -- npx playwright test</pre>
    <h2>Or read the traces and reports that you have</h2>
    <pre>qamem ingest test-results</pre>
    <p>A locator is trusted once it has held in two passing runs.</p>
  </section>
`;

export const problem = (message) => html`
  <section class="welcome">
    <h1>This cannot be shown</h1>
    <p>${message}</p>
    <p><a href=${href("overview")}>Go to the overview</a></p>
  </section>
`;
