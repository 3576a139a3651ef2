// The daemon's terms as people read them. A tone is a colour, and never stands without its word.

export const STATES = {
  broken: ["Broken", "bad"],
  contradicted: ["Contradicted", "bad"],
  flaky: ["Flaky", "warn"],
  stale: ["Stale", "warn"],
  trusted: ["Trusted", "good"],
  seen: ["Seen", "plain"],
  observed: ["Observed", "plain"],
  retired: ["Retired", "plain"],
  elsewhere: ["Elsewhere", "plain"],
  unverified: ["Unverified", "warn"],
  merged: ["Merged", "plain"],
};

export const STANDINGS = {
  failing: ["Failing", "bad"],
  flaky: ["Flaky", "warn"],
  passing: ["Passing", "good"],
  unknown: ["No result", "plain"],
  deleted: ["Deleted", "plain"],
};

export const CAUSES = {
  locator: ["Locator", "bad"],
  app: ["App", "bad"],
  flaky: ["Flaky", "warn"],
  unknown: ["Unknown cause", "warn"],
  none: ["Not failing", "good"],
};

export const VERDICTS = {
  expectation_changed: ["Expectation changed", "bad"],
  other_element: ["Other element", "bad"],
  weakened: ["Weakened", "bad"],
  skipped: ["Skipped", "bad"],
  deleted: ["Deleted", "bad"],
  failing: ["Failing", "bad"],
  not_run: ["Not run", "warn"],
  repaired: ["Repaired", "good"],
  passing: ["Passing", "good"],
};

export const CHANGES = {
  broken: ["Broken", "bad"],
  contradicted: ["Contradicted", "bad"],
  failed: ["Failed", "bad"],
  fix_failed: ["Fix failed", "bad"],
  retracted: ["Retracted", "warn"],
  demoted: ["No longer grounded", "warn"],
  stale: ["Gone stale", "warn"],
  repaired: ["Repaired", "good"],
  recovered: ["Held again", "good"],
  current: ["Current again", "good"],
  promoted: ["Promoted", "good"],
  gained: ["Gained", "info"],
  reinforced: ["Reinforced", "plain"],
};

export const OUTCOMES = {
  passed: ["Passed", "good"],
  failed: ["Failed", "bad"],
  timedOut: ["Timed out", "bad"],
  skipped: ["Skipped", "plain"],
  interrupted: ["Interrupted", "warn"],
  null: ["Outcome unknown", "plain"],
};

export const MARKS = {
  support: ["Supports", "good"],
  held: ["Held", "plain"],
  failed: ["Failed", "bad"],
  missed: ["Missed", "warn"],
  replaced: ["Replaced", "info"],
  noted: ["Noted", "plain"],
  observed: ["Observed", "plain"],
  not_found: ["Not found", "warn"],
};

export const NOUNS = {
  stable_locator: "Locator",
  assertion_pattern: "Assertion",
  failure_pattern: "Failure",
  healing_outcome: "Repair",
  failed_fix: "Failed fix",
  route_transition: "Route",
  fragile_step: "Fragile step",
  agent_episode: "Episode",
  insight: "Note",
  page_visit: "Page",
};

export const number = (value) => value.toLocaleString("en");

export const count = (n, noun) => `${number(n)} ${noun}${n === 1 ? "" : "s"}`;

/** Only all of a whole rounds to 100%. */
export const percent = (part, whole) =>
  `${Math.min(Math.round((1000 * part) / whole), part < whole ? 999 : 1000) / 10}%`;

export const duration = (ms) => (ms < 1000 ? `${ms} ms` : `${(ms / 1000).toFixed(1)} s`);

/** With a capital, unless it starts with code. */
export const sentence = (text) =>
  /^\S*[(.]/.test(text) ? text : text.charAt(0).toUpperCase() + text.slice(1);

/** Another site's text must not reorder itself, or what follows it, to pass for something else. */
export const visible = (text) => text?.replace(/[\u202a-\u202e\u2066-\u2069]/g, "\ufffd");

const format = (options) => {
  const formatter = new Intl.DateTimeFormat(undefined, options);
  return (at) => formatter.format(new Date(at));
};
export const day = format({ month: "short", day: "numeric" });
export const clock = format({ hour: "2-digit", minute: "2-digit", hourCycle: "h23" });
export const fullTime = format({ dateStyle: "full", timeStyle: "long" });
export const zone = new Intl.DateTimeFormat().resolvedOptions().timeZone;
const dayAndYear = format({ dateStyle: "medium" });

/** A time of day, not "5 minutes ago": that would need a timer to stay true. */
export function moment(at) {
  const thisYear = new Date(at).getFullYear() === new Date().getFullYear();
  return `${thisYear ? day(at) : dayAndYear(at)}, ${clock(at)}`;
}

/** The first and last millisecond of a typed day or time, in this zone unless it names one. */
export function spanOf(typed = "") {
  const shape = /^([12]\d{3}-\d\d-(\d\d))(?:[T ](\d\d:\d\d)(:\d\d)?(Z|[+-]\d\d:\d\d)?)?$/;
  const [, date, dayOfMonth, minute, second, offset = ""] = shape.exec(typed.trim()) ?? [];
  // A date such as 31 February would be read as one in March.
  if (new Date(`${date}T12:00`).getDate() !== Number(dayOfMonth)) return undefined;
  const first = Date.parse(`${date}T${minute ?? "00:00"}${second ?? ":00"}${offset}`);
  const last = Date.parse(`${date}T${minute ?? "23:59"}${second ?? ":59"}.999${offset}`);
  return first >= 0 ? `${first}-${last}` : undefined;
}

export function hoursAgo(hours) {
  return new Date(Date.now() - hours * 3_600_000).toISOString().replace(/:[\d.]+Z$/, "Z");
}
