// Two skills for Zibby's `config.skills`: `memory` in place of its own, and `browser` around its own.
//
// Its graph takes middleware from `config.skills`, but servers and prompt fragments only from its
// registry, which it fills as a run starts. Middleware is asked for just after that, and before any
// node runs, so that is when these two take their places in the registry.
'use strict';

const executable = require('./executable.cjs');
const { createMiddleware } = require('./middleware.cjs');
const fs = require('node:fs');
const path = require('node:path');

const REGISTRY = Symbol.for('@zibby/agent-workflow.skills');
const OURS = Symbol.for('qamem.skill');
const HINTS = '_skillHints'; // what a node puts before its prompt
const PROMPT = fs.readFileSync(path.join(__dirname, 'prompt.txt'), 'utf8').trim();

function createSkills({ workspace = process.cwd() } = {}) {
  const history = createMiddleware({ workspace });
  const builtIn = {};

  /** A strategy may give a server no variables but those in `env`. */
  function qamem(words, env = {}) {
    const own = Object.entries(process.env).filter(([name]) => /^(QAMEM|PROJECT_MEMORY_LEARNINGS)_/.test(name));
    return { command: executable(), args: ['-C', workspace, ...words], env: { ...Object.fromEntries(own), ...env } };
  }

  async function withHistory(nodeName, next, values, state) {
    const before = state.get(HINTS);
    const hints = (await history.before(before ?? '', values.specPath)).trim();
    if (hints) state.set(HINTS, hints);
    try {
      return await next();
    } finally {
      if (hints) state.set(HINTS, before);
    }
  }

  const memory = {
    id: 'memory',
    serverName: 'memory',
    allowedTools: ['mcp__memory__*'],
    envKeys: [],
    description: 'qamem: what real Playwright runs proved',
    promptFragment: PROMPT,
    resolve: () => qamem(['mcp']),
    async middleware() {
      register();
      return withHistory;
    },
  };

  const browser = {
    id: 'browser',
    resolve(options) {
      const server = builtIn.browser.resolve(options);
      if (!server?.command) return server;
      return { ...server, ...qamem(['wrap', '--', server.command, ...(server.args ?? [])], server.env) };
    },
    invokeAgentOptions: (...given) => builtIn.browser?.invokeAgentOptions?.(...given),
    async middleware() {
      register();
      return builtIn.browser?.middleware?.() ?? null;
    },
  };

  /** Each keeps whatever else the built-in one declares. */
  function register() {
    const registry = globalThis[REGISTRY];
    for (const skill of registry ? [memory, browser] : []) {
      const present = registry.get(skill.id);
      builtIn[skill.id] = present?.[OURS] ? present[OURS].builtIn : present;
      if (skill === browser && !builtIn.browser?.resolve) continue;
      registry.set(skill.id, Object.freeze({ ...builtIn[skill.id], ...skill, [OURS]: { builtIn: builtIn[skill.id] } }));
    }
  }

  register();
  return { memory, browser };
}

module.exports = { createSkills };
