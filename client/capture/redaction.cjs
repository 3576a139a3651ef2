// What must not reach the disk. Secrets are learned as a test uses them, and live only in memory.
//
// A distinctive value goes everywhere. A plain word goes from text, but not from a URL or an id,
// where it means something else. A stock value such as "admin" stays: the holes would spell it out.
'use strict';
const { Given, shownParts } = require('./given.cjs');
const rules = require('./rules.json');
const secrets = require('./secret_rules.json');

const IS = Object.fromEntries(Object.entries(secrets.exactCase).map(([name, source]) => [name, new RegExp(source)]));
const WORTH_A_LOOK = new RegExp(secrets.worthALook, 'i');
const finder = (source, flags = 'i') => new RegExp(source, `dg${flags}`);
const PATTERNS = secrets.patterns.map(([sign, group]) => [new RegExp(sign, 'i'), group.map((each) => finder(each))]);
const SHAPES = finder(IS.shapes.source, '');
const IN_ERRORS = secrets.inErrors.map((each) => finder(each));
const TOKENS_IN_A_PATH = finder(IS.tokenInAPath.source, '');
const WORD_BREAKS = new RegExp(IS.wordBreak, 'g');
const NEVER_SECRET = new Set(rules.neverSecret);
const MARK = new RegExp(`\\$\\{\\w+\\}|${anyOf([secrets.redacted])}`, 'g');
const COLOUR = /\x1b\[[0-9;]*m/g;

const wordsOf = (name) => name.slice(-200).replace(WORD_BREAKS, ' ').trim().toLowerCase();
const isSecretName = (name) => IS.secretName.test(wordsOf(name));

class Redaction {
  lasting = new Map(); // a spelling of a variable's value: what stands for it
  recent = new Map(); // the same for the secrets used last, so that a long run costs no more
  variables = new Map();
  entered = new Map(); // what this attempt typed or sent: its field
  others = new Given(); // what else it gave the page

  add(value, mark = secrets.redacted) {
    const secret = value.trim();
    if (secret.length < secrets.shortest || secrets.stock.includes(secret.toLowerCase())) return;
    const known = mark === secrets.redacted ? this.recent : this.lasting;
    const form = new URLSearchParams({ '': secret }).toString().slice(1);
    for (const spelling of [secret, JSON.stringify(secret).slice(1, -1), form, form.replace(/\+/g, '%20')]) {
      known.delete(spelling);
      known.set(spelling, mark);
    }
  }

  typed(value, into = '') {
    this.entered.set(value, into);
    if (IS.secretField.test(wordsOf(into))) this.add(value);
  }

  /** `question` is that of the last dialog, which may ask for a secret. */
  given(method, params, question = '') {
    for (const value of this.others.take(method, params)) {
      if (method === 'accept' && IS.secretField.test(wordsOf(question))) this.add(value);
    }
  }

  /** Options, a storage state, headers or the body of a request, however they are nested. */
  data(value, name = '') {
    if (name === 'jsonData' && typeof value === 'string') return this.body(value);
    if (typeof value === 'string' && isSecretName(name)) return this.add(value.replace(/^Bearer /, ''));
    if (Array.isArray(value)) return value.forEach((item) => this.data(item, name));
    if (value?.constructor !== Object) return;
    if (typeof value.name === 'string' && typeof value.value === 'string') {
      if (name === 'cookies' || name === 'localStorage') this.cookie(value.name, value.value);
      else this.header(value.name, value.value);
    }
    for (const [key, item] of Object.entries(value)) this.data(item, key);
  }

  body(json) {
    this.data(JSON.parse(json, (key, value) => {
      if (typeof value === 'string') this.entered.set(value, key);
      return value;
    }));
  }

  header(name, value) {
    if (name.toLowerCase() !== 'cookie') return isSecretName(name) && this.add(value.split(' ').at(-1));
    for (const [, key, content] of value.matchAll(/([^=; ]+)=([^;]*)/g)) this.cookie(key, content);
  }

  cookie(name, value) {
    if (IS.opaque.test(value) || (isSecretName(name) && !IS.plain.test(value))) this.add(value);
  }

  url(url, mark) {
    for (const [start, end] of spansIn(url)) this.add(url.slice(start, end), mark);
  }

  /** A test may load or set variables at any time, so this is asked after each one. */
  environment(variables) {
    for (const [name, value] of Object.entries(variables)) {
      if (this.variables.get(name) === value || IS.shellVariable.test(name)) continue;
      this.variables.set(name, value);
      const mark = `\${${name.replace(/\W/g, '_').slice(0, 60)}}`;
      const isSetting = value.length < secrets.shortestInAVariable
        || IS.toolVariable.test(name) || IS.setting.test(value) || IS.plain.test(value);
      if (value.includes('://')) {
        this.url(value, mark);
        for (const [, token] of value.matchAll(TOKENS_IN_A_PATH)) this.add(token, mark);
      } else if (isSecretName(name) || !isSetting) {
        this.add(value, mark);
      }
    }
  }

  /** The URL without its credentials and most of its query, which are learned on the way. */
  address(url) {
    if (/^(data|blob|javascript):/i.test(url)) return 'about:blank';
    this.url(url);
    const isKept = (pair) => IS.wordInAQuery.test(pair) && !isSecretName(pair.split('=')[0]);
    const words = (_, query) => query.split('&').filter(isKept).join('&').replace(/^(?=.)/, '?');
    return url.replace(/\/\/[^/?#]*@/, '//').replace(/#[^/!].*=.*/, '').replace(/\?([^#]*)/g, words);
  }

  /** A check that a field holds what was typed would repeat it. */
  repeatsTyping({ expression, expressionArg, selector, expectedText = [] }) {
    const isOfAField = /^to\.have\.values?$/.test(expression) || expressionArg === 'value';
    for (const { string } of isOfAField ? expectedText : []) if (string) this.typed(string, selector);
    return isOfAField || (!!selector && expectedText.some(({ string }) => this.entered.get(string) === selector));
  }

  /**
   * An attempt's JSON values without secrets, and with the `entered` values that they show anyway.
   * Of any other value, `parts` has only the words that they show.
   */
  scrubbed(content) {
    const json = JSON.stringify(content);
    const shown = ([spelling]) => json.includes(JSON.stringify(spelling).slice(1, -1));
    const known = [...this.recent, ...this.lasting];
    const scrub = scrubber(new Map(known.filter(shown)));
    const result = scrub(content);
    const values = [...this.entered.keys(), ...this.others.values()];
    const kept = values.length ? JSON.stringify(result) : '';
    const letters = lettersOf(kept);
    const isShown = ([value]) => lettersOf(value).length > 2 && letters.includes(lettersOf(value));
    const entered = [...this.entered].filter((pair) => isShown(pair) && scrub(pair[0]) === pair[0]);
    const whole = new Set(entered.map(([value]) => value));
    const others = values.filter((value) => !whole.has(value));
    // A secret that is shown only in part is not among those that `scrub` looks for.
    const scrubOther = scrubber(new Map(known.filter(([spelling]) => others.some((value) => value.includes(spelling)))));
    const parts = shownParts(others.map((value) => scrubOther(value).replace(MARK, ' ')), kept);
    this.entered.clear();
    this.others = new Given();
    this.recent = new Map([...this.recent].slice(-rules.mostSecrets));
    return { ...result, ...(entered.length && { entered: scrub(entered, 'selector') }), ...(parts.length && { parts }) };
  }
}

function scrubber(marks) {
  const spellings = [...marks.keys()].sort((a, b) => b.length - a.length);
  const distinctive = new RegExp(anyOf(spellings.filter((each) => !IS.plain.test(each))), 'g');
  const plain = anyOf(spellings.filter((each) => IS.plain.test(each)));
  const asWord = new RegExp(`(?<![A-Za-z0-9])(?:${plain})(?![A-Za-z0-9])`, 'g');
  const quoted = new RegExp(`(?<=['"])(?:${plain})(?=\\\\*['"])`, 'g');
  const mark = (found) => marks.get(found);
  const scrubText = (value, key) => {
    const known = value.replace(COLOUR, '').replace(distinctive, mark);
    const text = without(spansIn(known, rules.errors.includes(key) ? IN_ERRORS : []), known);
    return rules.names.includes(key) ? text : text.replace(key === 'selector' ? quoted : asWord, mark);
  };
  // Pages repeat their tags, classes and words, and a pattern costs more than a look-up.
  const done = new Map(); // by key, then by text
  const scrub = (value, key) => {
    if (!value || NEVER_SECRET.has(key)) return value;
    if (Array.isArray(value)) return value.map((item) => scrub(item, key));
    if (typeof value === 'object') {
      const copy = { ...value };
      for (const name in copy) copy[name] = scrub(copy[name], name);
      return copy;
    }
    if (typeof value !== 'string' || value.length < secrets.shortest) return value;
    const texts = done.get(key) ?? done.set(key, new Map()).get(key);
    return texts.get(value) ?? texts.set(value, scrubText(value, key)).get(value);
  };
  return scrub;
}

/** Each pattern captures the secret alone, as its last group that matched. */
function spansIn(text, more = []) {
  if (!WORTH_A_LOOK.test(text)) return [];
  const patterns = [...PATTERNS.flatMap(([sign, group]) => (sign.test(text) ? group : [])), SHAPES, ...more];
  return patterns.flatMap((pattern) => Array.from(text.matchAll(pattern), ({ indices }) => indices.filter(Boolean).at(-1)));
}

function without(spans, text) {
  let kept = '';
  let position = 0;
  for (const [start, end] of spans.sort((a, b) => a[0] - b[0])) {
    if (start >= position) kept += text.slice(position, start) + secrets.redacted;
    position = Math.max(position, end);
  }
  return kept + text.slice(position);
}

function lettersOf(text) {
  return text.toLowerCase().replace(/[^\p{L}\p{N}]+/gu, '');
}

function anyOf(texts) {
  return texts.map((text) => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')).join('|') || '(?!)';
}

module.exports = { Redaction };
