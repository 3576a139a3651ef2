// The map's drawing: dagre places the pages, and each is a link in an SVG.

import { href } from "./address.js";
import { html, nothing, repeat, svg } from "./lit.js";
import { Graph, layout } from "./vendor/dagre/dist/dagre.esm.js";
import { count, visible } from "./words.js";

const CHARACTER_WIDTH = 7.3; // of the 12px monospace
const LONGEST_NAME = 34;
const PADDING = 12;
const HEIGHT = 42;
const ZOOM_STEP = 2;
const LARGEST = 2;

/** It fits its frame until someone zooms. `params` go into each page's link. */
export function graph(pages, links, chosen, params) {
  const placed = place(pages, links);
  const { width, height } = placed.graph();
  const drawing = html`<svg class="graph" width=${width} height=${height}
    viewBox="0 0 ${width} ${height}" role="group" aria-label="Pages">
    <defs>
      ${["link", "link near", "link broken"].map(
        (kind) => svg`<marker id=${markerId(kind)} class=${kind} viewBox="0 0 8 8" refX="8" refY="4"
          markerUnits="userSpaceOnUse" markerWidth="8" markerHeight="8" orient="auto">
          <path d="M0 0 8 4 0 8z" />
        </marker>`,
      )}
    </defs>
    ${links.map((link) => edge(link, placed.edge(id(link.source), id(link.target)), chosen))}
    ${repeat(
      pages,
      (page) => page.name,
      (page) => node(page, placed.node(id(page.name)), page.name === chosen, params),
    )}
  </svg>`;
  return html`<div class="canvas">${drawing}</div>`;
}

export const zoomButtons = () => html`
  <span class="zoom" role="group" aria-label="Zoom">
    <button aria-label="Zoom out" @click=${() => zoom(1 / ZOOM_STEP)}>−</button>
    <button aria-label="Zoom in" @click=${() => zoom(ZOOM_STEP)}>+</button>
    <button @click=${() => zoom(0)}>Fit</button>
  </span>
`;

/** About the middle of the frame, or from a fit about the chosen page. It stops at a fit. */
function zoom(factor) {
  const drawing = document.querySelector(".graph");
  const canvas = drawing.parentElement;
  const { scrollLeft, scrollTop, clientWidth, clientHeight } = canvas;
  const [wasZoomed, before] = [drawing.classList.contains("zoomed"), drawing.getScreenCTM().a];
  drawing.classList.remove("zoomed");
  const scale = Math.min(before * factor, LARGEST);
  if (scale <= 1.01 * drawing.getScreenCTM().a) return;
  drawing.style.setProperty("--zoomed", `${scale * drawing.viewBox.baseVal.width}px`);
  drawing.classList.add("zoomed");
  const around = (start, size) => ((start + size / 2) * scale) / before - size / 2;
  canvas.scrollTo(around(scrollLeft, clientWidth), around(scrollTop, clientHeight));
  if (!wasZoomed) reveal();
}

/** Bring the chosen page into the frame. */
export function reveal() {
  const chosen = document.querySelector(".node[aria-current]");
  if (!chosen) return;
  const canvas = chosen.closest(".canvas");
  const [inner, outer] = [chosen, canvas].map((each) => each.getBoundingClientRect());
  const offset = (start, end) =>
    inner[start] < outer[start] || inner[end] > outer[end]
      ? (inner[start] + inner[end] - outer[start] - outer[end]) / 2
      : 0;
  canvas.scrollBy(offset("left", "right"), offset("top", "bottom"));
}

// dagre keeps nodes as an object's keys, and a page's name could be "constructor".
const id = (name) => `page ${name}`;

const markerId = (kind) => kind.replace(" ", "-");

function place(pages, links) {
  const placed = new Graph();
  placed.setGraph({ rankdir: "LR", nodesep: 10, ranksep: 44, marginx: 20, marginy: 20 });
  for (const page of pages) {
    const characters = Math.max(shortName(page).length, 0.85 * caption(page).length);
    const width = Math.ceil(characters * CHARACTER_WIDTH) + 2 * PADDING;
    placed.setNode(id(page.name), { width, height: HEIGHT });
  }
  for (const link of links) placed.setEdge(id(link.source), id(link.target), {});
  layout(placed);
  return placed;
}

function node(page, { x, y, width }, chosen, params) {
  return svg`<a href=${href("map", { page: page.name, ...params })}
    aria-current=${chosen ? "true" : nothing}
    class="node ${page.failingLocators ? "bad" : ""}"
    transform="translate(${x - width / 2} ${y - HEIGHT / 2})">
    <title>${visible(page.name)}</title>
    <rect width=${width} height=${HEIGHT} rx="7" />
    <text class="name" x=${PADDING} y="18">${shortName(page)}</text>
    <text class="caption" x=${PADDING} y="33">${caption(page)}</text>
  </a>`;
}

function edge({ source, target, broken }, { points }, chosen) {
  const kind = broken ? "link broken" : [source, target].includes(chosen) ? "link near" : "link";
  return svg`<path class=${kind} d=${curve(points)} marker-end="url(#${markerId(kind)})" />`;
}

/** Each inner point is a corner to be rounded. */
function curve([first, ...rest]) {
  const last = rest.at(-1);
  const bends = rest.slice(0, -1).map(({ x, y }, index) => {
    const next = rest[index + 1];
    return `Q${x} ${y} ${(x + next.x) / 2} ${(y + next.y) / 2}`;
  });
  return `M${first.x} ${first.y}${bends.join("")}L${last.x} ${last.y}`;
}

function shortName({ name }) {
  const half = LONGEST_NAME / 2;
  const cut = `${name.slice(0, half)}…${name.slice(1 - half)}`;
  return visible(name.length > LONGEST_NAME ? cut : name);
}

function caption({ visits, redirects, failingLocators }) {
  if (failingLocators) return count(failingLocators, "failing locator");
  return redirects ? "redirects" : visits ? count(visits, "run") : "no test has stayed";
}
