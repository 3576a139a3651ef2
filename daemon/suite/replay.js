// Replays a flow. `PLAN` becomes JSON, from domain/flows/replay.py, and these comments are left out.
// Playwright MCP runs it with `page` and no globals but the language's own: no URL, no setTimeout.
async page => {
  const plan = PLAN;
  const tabs = [page], opened = tab => tabs.push(tab);
  let signing = false, unconfirmed;
  const url = tab => { try { return decodeURI(tab.url()); } catch { return tab.url(); } };
  const on = (at = '') => tabs.findLast(tab => !tab.isClosed() && RegExp(at).test(url(tab)));
  const said = error => error.message.split('\n')[0];
  // Each check gives the difference that it finds, or nothing. A page gets time to settle.
  const settled = async check => {
    for (const end = Date.now() + plan.timeout; ; await on().waitForTimeout(100)) {
      const why = await check().catch(said);
      if (!why || Date.now() > end) return why;
    }
  };
  // This runs in the page.
  const differs = (node, was) => {
    const text = each => `${each.textContent} ${each.getAttribute('aria-label')}`;
    const has = (each, words) => RegExp(words, 'i').test(text(each));
    const twins = box => [...box.querySelectorAll(node.localName)].filter(each => text(each) === text(node)).length;
    const dialog = node.closest('dialog, [role$=dialog]');
    let row = node;
    while (was.item && row.parentElement && twins(row.parentElement) < 2) row = row.parentElement;
    for (const [name, value] of Object.entries(was.attributes ?? {}))
      if (node.hasAttribute(name) ? node.getAttribute(name) !== value : was.bare) return `its ${name} differs`;
    if (was.tag && node.localName !== was.tag) return `it is now a ${node.localName}`;
    if (was.href && !RegExp(was.href).test(decodeURI(node.href))) return 'it links elsewhere';
    if (was.icon?.some(name => !node.outerHTML.includes(name))) return 'its icon differs';
    if (was.text && !has(node, was.text)) return 'its text differs';
    if (dialog ? !(was.dialog && has(dialog, was.dialog)) : was.dialog) return 'its dialog differs';
    if (was.item && !has(row, was.item)) return 'it is in another row';
    if (was.twins && twins(node.getRootNode()) !== was.twins) return 'it has more or fewer like it';
  };
  const look = async ({ on: at, page: name, find, same, was }) => {
    const tab = on(at);
    if (!tab) return `the page is not ${name}`;
    if (!find) return;
    const count = await tab.locator(find).count();
    if (count !== 1) return `its locator finds ${count} elements`;
    if (same && !await tab.locator(same).count()) return `it is not the ${was.as} that the test used`;
    return was && tab.locator(find).evaluate(differs, was, { timeout: plan.timeout });
  };
  // `same` has the role and the name in it, so Playwright checks those again as it acts.
  const act = async ({ call, on: at, find, same, args = [], options }) => {
    const tab = on(at), [device, method] = call.split('.');
    if (method) return void await tab[device][method](...args);
    const timeout = plan.timeout * 3;
    const reply = await (find ? tab.locator(same ?? find) : tab)[call](...args, { ...options, timeout });
    if (call === 'goto' && reply?.status() >= 400) return `the server answered ${reply.status()}`;
  };
  // An app may show a page for a moment, and only then send the browser elsewhere.
  const arrive = async ({ on: at, page: name, shows, must }) => {
    const lost = () => !on(at) && `it did not lead to ${name}`;
    const signedOut = () => lost() && plan.signIn && !signing && on(plan.signIn.on);
    const unseen = async () => shows && !await on(at).locator(shows).first().isVisible();
    const why = await settled(async () => !signedOut() && (lost() || await unseen()));
    if (!shows && !lost()) await on(at).waitForLoadState('networkidle', { timeout: plan.timeout / 2 }).catch(said);
    unconfirmed = why ? `${name} does not show what the test then saw` : undefined;
    return lost() || (must && unconfirmed);
  };
  const run = async steps => {
    for (const [done, step] of steps.entries()) {
      let why = await settled(() => look(step)), acted = !why;
      unconfirmed = undefined;
      why ||= await act(step).catch(error => (acted = null, said(error)));
      why ||= step.then && await arrive(step.then);
      if (why) return { ok: false, step: done + 1, call: step.says, acted, why };
    }
    return { ok: true, steps: steps.length, unconfirmed };
  };
  if (plan.needs) return { ok: false, step: 0, acted: false, why: `it needs values for ${plan.needs}` };
  page.context().on('page', opened);
  try {
    let result = await run(plan.steps);
    if (result.step === 1 && plan.signIn && on(plan.signIn.on)) {
      signing = true;
      const signIn = plan.signIn.steps && await run(plan.signIn.steps);
      if (!signIn) result.why += ': the browser is not signed in';
      else result = signIn.ok ? { ...await run(plan.steps), signedIn: true } : { ...signIn, signingIn: true };
    }
    return { ...result, url: on().url().split('?')[0] };
  } finally {
    page.context().off('page', opened);
  }
}
