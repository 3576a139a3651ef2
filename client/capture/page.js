// Runs in every document under test, and reports its structure and what locators resolve to.
//
// Playwright announces each element that it resolves with a DOM event, for its own tracing. To
// listen for that costs no round trip. The document is reported when it loads, and again only when
// a locator reaches something that the last report lacks. No field's value is part of a report.
(binding) => {
  if (!Object.hasOwn(globalThis, binding)) return;
  const send = globalThis[binding];
  // A test may look for leaked globals. On the prototype, these still work and are in no list.
  for (const name of Object.getOwnPropertyNames(globalThis).filter((each) => each === binding || /^__playwright__binding/.test(each))) {
    Object.defineProperty(Object.getPrototypeOf(globalThis), name, { value: globalThis[name], writable: true, configurable: true });
    delete globalThis[name];
  }

  const MAX_ELEMENTS = 5000;
  const MAX_DEPTH = 100;
  const MAX_TEXT = 200;
  const MAX_VIEWS_PER_URL = 8;
  const CUT = [[-1, 0]]; // as a trace would say that something is missing here
  const SKIPPED = /^(script|style|noscript|template|link|meta|path|defs)$/;
  const KEPT = new RegExp(
    '^(id|class|name|type|role|for|href|alt|title|placeholder|disabled|open|scope|multiple|list' +
    '|contenteditable|aria-(?!value).*|data-.*(test|qa|cy|pw|e2e|automation).*' +
    '|icon|data-(icon|lucide|feather))$');
  const NAMING = /^(a|button|label|legend|summary|th|h[1-6])$/;
  const NAMED_BY_CONTENT = /^(button|link|tab|heading|option|treeitem|checkbox|radio|switch|menuitem.*)$/;
  const REGION = 'dialog, [role$=dialog], [role=tabpanel], [role=menu]';
  const IMAGE_FILE = /^(?!data:)(?:[^?#]*\/)?([^/?#]{1,80}\.(?:svg|png|gif|webp|ico))(?:[?#]|$)/;

  const { stringify } = JSON;
  const report = (message) => send(stringify(message)).catch(() => {});
  const isPassword = (element) =>
    element.type === 'password' || /password|one-time-code|^cc-/.test(element.autocomplete ?? '');
  const isShown = ({ display, visibility }) => display !== 'none' && visibility === 'visible';
  const wording = (element) =>
    element.childElementCount > 3 ? '' : `${element.getAttribute('aria-label')}${element.textContent}`;

  /** An app may keep one dialog or tab panel, and change only what it is called. */
  function regionOf(element) {
    const region = element.closest(REGION);
    if (!region) return '';
    const label = region.getRootNode().getElementById?.(region.getAttribute('aria-labelledby'));
    const title = label ?? region.querySelector('h1, h2, h3, h4, h5, h6');
    return `${region.getAttribute('aria-label')}${title?.textContent}`;
  }

  /** What a stylesheet writes before or after an element, which is part of its name. */
  function written(element, side) {
    const { content, display } = getComputedStyle(element, side);
    if (content[0] !== '"' || display === 'none') return undefined;
    const text = content.split('" / ').pop().replace(/^"|"$/g, '').replace(/\\(["\\])/g, '$1');
    return (display === 'inline' ? text : ` ${text} `).slice(0, MAX_TEXT);
  }

  /** Its place among its parent's frames, and so on upwards. That much is open across origins. */
  function frameName(frame) {
    if (frame === top) return '';
    const place = Array.from({ length: frame.parent.length }, (_, index) => frame.parent[index]).indexOf(frame);
    return `${frameName(frame.parent)}.${place}`;
  }

  function attributesOf(element) {
    const kept = {};
    for (const { name, value } of element.attributes)
      if (KEPT.test(name)) kept[name] = value.slice(0, MAX_TEXT);
    if (element.localName === 'use') kept.href = element.href?.baseVal?.match(/#[\w-]{1,80}$/)?.[0];
    if (element.localName === 'img') kept.src = element.getAttribute('src')?.match(IMAGE_FILE)?.[1];
    if (element.contentWindow) kept.src = `/snapshot/${frameName(element.contentWindow)}`;
    if (kept.href) kept.href = kept.href.replace(/\?.*|#[^/].*=.*/, '');
    if (element.localName === 'input' && /^(button|submit|reset)$/.test(element.type))
      kept.value = element.value;
    return kept;
  }

  function childrenOf(element) {
    if (element.localName === 'textarea' || element.isContentEditable) return [];
    const slotted = element.assignedNodes?.({ flatten: true });
    return slotted ?? (element.shadowRoot ?? element).childNodes;
  }

  /** The document as `[TAG, attributes, ...children]`, and each element's place in that order. */
  function snapshot() {
    const places = new Map();
    const secrets = [];
    const visit = (node, depth, inName) => {
      if (node.nodeType === Node.TEXT_NODE) return node.data.replace(/\s+/g, ' ').slice(0, MAX_TEXT);
      if (node.nodeType !== Node.ELEMENT_NODE || SKIPPED.test(node.localName)) return '';
      if (places.size >= MAX_ELEMENTS || depth > MAX_DEPTH) return CUT;
      if (node.localName === 'input' && isPassword(node)) secrets.push(node.value);
      const style = getComputedStyle(node);
      if (!isShown(style)) {
        // A hidden element can still give a name to a visible one, through aria-labelledby.
        if (!node.id || node.childElementCount || node.localName === 'textarea') return '';
        places.set(node, null);
        return ['SPAN', { id: node.id, hidden: '' }, node.textContent.slice(0, MAX_TEXT)];
      }
      const place = { index: places.size, wording: wording(node), region: regionOf(node) };
      places.set(node, place);
      const attributes = attributesOf(node);
      // Words of a name are apart unless their elements are inline.
      attributes['qamem:inline'] = style.display === 'inline' ? '1' : '';
      inName ||= NAMING.test(node.localName) || NAMED_BY_CONTENT.test(attributes.role);
      if (inName) for (const side of ['before', 'after']) attributes[`qamem:${side}`] = written(node, `::${side}`);
      const children = Array.from(childrenOf(node), (child) => visit(child, depth + 1, inName));
      const kept = children.filter((child, at) => child && (child !== CUT || children.indexOf(CUT) === at));
      return [node.localName.toUpperCase(), attributes, ...kept];
    };
    return { dom: visit(document.body, 0), places, secrets };
  }

  let last = { url: null, text: null, places: new Map(), count: 0 };

  function reportView() {
    if (!document.body) return;
    const { dom, places, secrets } = snapshot();
    const url = location.href;
    const text = stringify(dom);
    const changed = url !== last.url || text !== last.text;
    last = { url, text, places, count: url === last.url ? last.count + 1 : 1 };
    if (!changed || !dom) return;
    const status = performance.getEntriesByType('navigation')[0]?.responseStatus || undefined;
    report({ view: { url, frame: frameName(window), title: document.title, status, dom }, secrets });
  }

  function placeOf(element) {
    const place = last.url === location.href && last.places.get(element);
    return place && place.wording === wording(element) && place.region === regionOf(element) ? place.index : null;
  }

  let marksInTask = 0;

  function onMark(element) {
    if (++marksInTask > 1) return marksInTask === 2 && report({ resolved: null });
    Promise.resolve().then(() => { marksInTask = 0; });
    const mayLook = last.url !== location.href || last.count < MAX_VIEWS_PER_URL;
    if (placeOf(element) === null && mayLook && isShown(getComputedStyle(element))) reportView();
    report({ resolved: placeOf(element), password: isPassword(element) });
  }

  const listen = (type, listener) => addEventListener(type, (event) => {
    // An error here would reach the test as an error of its page.
    try { listener(event.composedPath()[0]); } catch {}
  }, true);

  listen('__playwright_mark_target__', onMark);
  listen('__playwright_target__', onMark); // its name in 1.40
  listen('input', (field) => isPassword(field) && report({ password: true }));
  listen('qamem:look', reportView);
  if (window === top) listen('pageshow', reportView);
}
