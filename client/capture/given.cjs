// What a test gives a page without filling a field: an answer, a choice, a file's name, a query.
'use strict';
const rules = require('./rules.json');

const WORD = new RegExp(`[${rules.unspaced}]|(?:(?![${rules.unspaced}])[\\p{L}\\p{N}])+`, 'gu');
const LETTER_KEY = new RegExp(`^(?:${rules.letterKey})$`, 'u');
const QUERY_VALUE = new RegExp(rules.queryValue, 'g');

/** For one attempt. */
class Given {
  taken = [];
  keys = ''; // the letters that were pressed one by one
  field;

  /** Returns the values in this call. */
  take(method, params) {
    if (params.selector && params.selector !== this.field) {
      this.field = params.selector;
      this.keys += ' ';
    }
    if (rules.keyPresses.includes(method)) this.keys += LETTER_KEY.exec(params.key)?.[1] ?? ' ';
    const values = (rules.givenParameters[method] ?? [])
      .flatMap((path) => textsAt(params, path.split('.')).flatMap((text) => valuesIn(text, path)));
    for (const value of values) this.taken.push(value);
    return values;
  }

  values() {
    return this.keys.trim() ? [...this.taken, this.keys] : this.taken;
  }
}

function textsAt(value, keys) {
  if (Array.isArray(value)) return value.flatMap((item) => textsAt(item, keys));
  if (keys.length) return textsAt(value?.[keys[0]], keys.slice(1));
  return typeof value === 'string' ? [value] : [];
}

function valuesIn(text, path) {
  if (path === 'url') return Array.from(text.matchAll(QUERY_VALUE), ([, value]) => new URLSearchParams(`=${value}`).get(''));
  return rules.filePaths.includes(path) ? (text.match(/[^/\\]+/g) ?? []).slice(-1) : [text];
}

/** Each value's words, with `*` for all that the content, which is JSON, does not show. */
function shownParts(values, content) {
  const shown = new Set(values.length ? wordsIn(content.replace(/\\./g, ' ')) : []);
  const parts = new Set();
  for (const value of values) {
    const kept = [];
    for (const word of wordsIn(value)) {
      const follows = kept.length > 0 && !kept.at(-1).endsWith('*');
      const part = shown.has(word) ? word : endsOf(word, shown, follows);
      if (part !== '*' || kept.at(-1) !== '*') kept.push(part);
    }
    if (kept.join('').replaceAll('*', '').length >= rules.shortestPart) parts.add(kept.join(' '));
  }
  return [...parts];
}

/** A page may cut a word short. After a word that is shown, even its initial counts. */
function endsOf(word, shown, follows) {
  const longest = (shortest, cut) => {
    for (let size = Math.min(word.length, rules.longestCutWord); size >= shortest; size--)
      if (shown.has(cut(size))) return cut(size);
    return '';
  };
  const start = longest(follows ? 1 : rules.shortestPart, (size) => word.slice(0, size));
  return `${start}*${longest(rules.shortestPart, (size) => word.slice(-size))}`;
}

function wordsIn(text) {
  return (text.match(WORD) ?? []).map((word) => word.toLowerCase());
}

module.exports = { Given, shownParts };
