// <pass-trend>: stacked bars of passed and failed runs. Set its `trend` property.

import uPlot from "./vendor/uplot/dist/uPlot.esm.js";
import { clock, day, moment, number } from "./words.js";

const HEIGHT = 140;
const FEWEST_SLOTS = 4;
const WHOLE_STEPS = [1, 10, 100, 1e3, 1e4, 1e5].flatMap((n) => [n, 2 * n, 5 * n]);
const scheme = matchMedia("(prefers-color-scheme: dark)");

export const barWords = ({ at, passed, failed }, unit) =>
  `${unit === "day" ? day(at) : moment(at)}: ${number(passed)} passed, ${number(failed)} failed`;

class PassTrend extends HTMLElement {
  #trend;
  #plot;
  #caption = document.createElement("p");
  #resizes = new ResizeObserver(() => this.#plot?.setSize(this.#size));
  #repaint = () => this.#plot?.redraw(false, true);

  set trend(trend) {
    this.#trend = trend;
    this.#plot?.setData(this.#data);
    this.#describe();
  }

  connectedCallback() {
    this.#plot = new uPlot(this.#options, this.#data, this);
    this.append(this.#caption);
    this.#resizes.observe(this);
    scheme.addEventListener("change", this.#repaint);
  }

  disconnectedCallback() {
    this.#resizes.disconnect();
    scheme.removeEventListener("change", this.#repaint);
    this.#plot.destroy();
  }

  get #size() {
    return { width: this.clientWidth, height: HEIGHT };
  }

  /** The passes are painted over the totals, and what still shows of those is the failures. */
  get #data() {
    const { bars } = this.#trend;
    const slots = Array.from({ length: Math.max(bars.length, FEWEST_SLOTS) }, (_, at) => bars[at]);
    return [
      slots.map((_, index) => index),
      slots.map((bar) => (bar && bar.passed + bar.failed) || null),
      slots.map((bar) => bar?.passed || null),
    ];
  }

  get #options() {
    const colour = (name) => () => getComputedStyle(this).getPropertyValue(name);
    const paths = uPlot.paths.bars({ size: [0.7, 36] });
    const series = (name) => ({ paths, fill: colour(name), width: 0, points: { show: false } });
    const axis = {
      stroke: colour("--muted"),
      font: `11px ${getComputedStyle(this).fontFamily}`,
      incrs: WHOLE_STEPS,
    };
    const ticks = { show: false };
    return {
      ...this.#size,
      padding: [8, 8, 0, 0],
      legend: { show: false },
      cursor: { y: false, points: { show: false }, drag: { x: false } },
      hooks: { setCursor: [(plot) => this.#describe(plot.cursor.idx)] },
      scales: {
        x: { time: false, range: (_, __, last) => [-0.5, last + 0.5] },
        y: { range: (_, __, most) => [0, Math.max(most, 1)] },
      },
      series: [{}, series("--bad-fill"), series("--good-fill")],
      axes: [
        { ...axis, ticks, size: 24, space: 56, grid: ticks, values: (_, at) => this.#labels(at) },
        { ...axis, ticks, size: 38, grid: { stroke: colour("--line"), width: 1 } },
      ],
    };
  }

  #labels(indexes) {
    const { bars, unit } = this.#trend;
    const oneDay = unit === "round" && day(bars[0].at) === day(bars.at(-1).at);
    const labels = indexes.map((index) => bars[index] && (oneDay ? clock : day)(bars[index].at));
    return labels.map((text, place) => (text && text !== labels[place - 1] ? text : ""));
  }

  #describe(index) {
    const { bars, unit } = this.#trend;
    this.#caption.textContent = barWords(bars[index] ?? bars.at(-1), unit);
  }
}

customElements.define("pass-trend", PassTrend);
