// A Playwright reporter that records each attempt for qamem. It prints nothing unless it fails.
//
// A reporter is told of tests and outcomes, but of no page. So it has worker.cjs preloaded into the
// workers, which start after `onBegin`, and adds their recording to what it knows of the test.
'use strict';

const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');
const { Redaction } = require('./redaction.cjs');
const rules = require('./rules.json');
const { Spool } = require('./spool.cjs');

class QamemReporter {
  printsToStdio() {
    return false;
  }

  onBegin(config) {
    // `qamem run` and a config line may both have added this reporter. The first one records.
    if (process.env.QAMEM_CAPTURE_HANDOVER) return;
    this.guarded(() => {
      this.root = config.configFile ? path.dirname(config.configFile) : process.cwd();
      this.spool = Spool.open(this.root);
      if (!this.spool) return;
      this.handover = fs.mkdtempSync(path.join(os.tmpdir(), 'qamem-capture-'));
      const original = process.env.NODE_OPTIONS ?? '';
      const preload = JSON.stringify(path.join(__dirname, 'worker.cjs'));
      Object.assign(process.env, {
        QAMEM_CAPTURE_HANDOVER: this.handover,
        QAMEM_CAPTURE_NODE_OPTIONS: original,
        NODE_OPTIONS: `${original} --require ${preload}`,
      });
    });
  }

  onTestEnd(test, result) {
    if (!this.handover) return;
    this.guarded(() => {
      const { files = [], ...recording } = this.takeRecording(test, result);
      const suites = [];
      for (let suite = test.parent; suite; suite = suite.parent) suites.unshift(suite);
      const [, projectSuite, fileSuite, ...groups] = suites;
      const spec = fileSuite.location.file;
      this.spool.write({
        root: this.root,
        spec,
        titlePath: [...groups, test].map(({ title }) => title).filter(Boolean),
        project: projectSuite.title,
        baseUrl: baseUrlOf(test),
        attempt: result.retry,
        status: result.status,
        expectedToFail: test.expectedStatus === 'failed',
        at: result.startTime.getTime(),
        durationMs: Math.max(0, Math.round(result.duration)),
        ...recording,
      }, [spec, test.location.file, ...files]);
    });
  }

  onEnd() {
    if (!this.handover) return;
    this.guarded(() => {
      process.env.NODE_OPTIONS = process.env.QAMEM_CAPTURE_NODE_OPTIONS;
      delete process.env.QAMEM_CAPTURE_HANDOVER;
      fs.rmSync(this.handover, { recursive: true, force: true });
      this.spool.close();
    });
  }

  takeRecording(test, result) {
    const file = path.join(this.handover, `${result.workerIndex}-${test.id}`);
    if (fs.existsSync(file)) {
      const recording = JSON.parse(fs.readFileSync(file, 'utf8'));
      fs.rmSync(file);
      // The runner says that a page was driven, so a new Playwright has moved what the worker listens to.
      if (!recording.events.some(({ tab }) => tab) && drivesAPage(result.steps)) recording.faults.push(rules.noCalls);
      return recording;
    }
    if (result.status === 'skipped') return {};
    // The worker died with the secrets that it knew, so no more than a headline is safe.
    const redaction = new Redaction();
    redaction.environment(process.env);
    const errors = result.errors.map((error) => (error.message ?? '').split('\n')[0]);
    const fault = errors.length ? 'the worker left no recording' : rules.noCalls;
    return { ...redaction.scrubbed({ errors }), faults: [fault] };
  }

  /** An error thrown from a reporter would fail the run. */
  guarded(action) {
    try {
      action();
    } catch (fault) {
      if (!this.hasWarned) console.error(`qamem: not all of this run is in memory: ${fault.message}`);
      this.hasWarned = true;
    }
  }
}

function drivesAPage(steps) {
  return steps.some((step) => (step.category === 'pw:api' && /^(Navigate|page\.goto)/.test(step.title)) || drivesAPage(step.steps));
}

function baseUrlOf(test) {
  const url = test.parent.project()?.use.baseURL;
  return url ? new Redaction().address(url) : undefined;
}

module.exports = QamemReporter;
