// The Kernel view's machine code, races and time. Right values come from nvdisasm, `verify` and `predict`.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { html, ptxstat, root, scratch, serve, withPage } from './harness.js';
import { atWidth, cutOff, pane, param, says, selected, withKernel } from './kernel_harness.js';

const LINKED = 'tests/fixtures/containers/lineinfo.cubin';
const BARE = 'tests/fixtures/patterns/patterns.cubin';
const TRANSPOSE = 'corpus/ptx/nvcc/transpose.sm_80.ptx';
const LAUNCH = ['--gpu=a100', '--block=32,8', '--grid=16,16'];

const SOURCE = ['store();', 'barrier();', 'load();', 'wait();'];
const racer = (name, body) => `.entry ${name}(.param .u64 p) {
.reg .b32 %t, %i, %a, %b, %x; .reg .b64 %p; .reg .pred %q;\n.shared .align 4 .b8 tile[1024];
mov.u32 %t, %tid.y; mov.u32 %x, %tid.x; mad.lo.u32 %t, %t, 32, %x; mov.u32 %i, 0;
ld.param.u64 %p, [p]; mad.wide.u32 %p, %t, 4, %p;
mov.u32 %a, tile; mad.lo.u32 %a, %t, 4, %a; xor.b32 %b, %a, 128;
${body}\nret;\n}\n`;
const LOAD = '.loc 1 3 1\nld.shared.u32 %x, [%b];\nst.global.u32 [%p], %x;\n';
const BARRIER = '.loc 1 2 1\nbar.sync 0;\n';
const RACES = `.version 8.5\n.target sm_80\n.address_size 64\n.file 1 "races.cu"
${racer('overwrites', `again:\n.loc 1 1 1\nst.shared.u32 [%a], %i;\n${BARRIER}${LOAD}add.u32 %i, %i, 1; setp.lt.u32 %q, %i, 2; @%q bra again;`)}
${racer('waits_late', `.loc 1 1 1\ncp.async.ca.shared.global [%a], [%p], 4;\n${BARRIER}.loc 1 4 1\ncp.async.wait_all;\n${LOAD}`)}`;

const folder = join(scratch, 'inputs');
mkdirSync(folder);
writeFileSync(join(folder, 'races.ptx'), RACES);
writeFileSync(join(folder, 'races.cu'), SOURCE.join('\n'));

const inputs = [folder, LINKED, BARE, TRANSPOSE, ...LAUNCH, '--verify'];
const options = ['--source-root', '.', '--source-root', folder, '--no-nvdisasm'];
const database = join(scratch, 'kernels.db');
ptxstat('index', ...inputs, '--db', database);
const deliveries = { file: html(...inputs, ...options), server: await serve('--db', database, ...options) };

const json = (...args) => JSON.parse(ptxstat(...args, '--format=json'));
const [predicted] = json('predict', TRANSPOSE, '--kernel=transpose_tiled', ...LAUNCH).kernels;
const [bare] = json('report', BARE, '--kernel=spilling').modules[0].functions;
const percent = (share) => `~${Math.round(100 * share)}%`;

function verified(kernel) {
  try {
    ptxstat('verify', folder, `--kernel=${kernel}`, '--block=32,8', '--format=json');
  } catch ({ stdout }) {
    return JSON.parse(stdout).findings[0];
  }
}

/** The timeline's rows from the top, each with what stands in it from the left. */
function drawnRows(page) {
  return page.locator('.k-timeline').evaluate((timeline) => {
    const rows = [];
    for (const step of timeline.querySelectorAll('.k-step')) {
      const { top, height, width } = step.getBoundingClientRect();
      const text = (width > timeline.clientWidth / 2 ? 'both ' : '') + step.querySelector('code').textContent;
      const row = rows.find(({ middle }) => Math.abs(middle - top - height / 2) < 4);
      if (row) row.texts.push(text);
      else rows.push({ middle: top + height / 2, texts: [text] });
    }
    return rows.sort((a, b) => a.middle - b.middle).map(({ texts }) => texts.join(' | '));
  });
}

async function followRace(page) {
  const { threads, element } = verified('overwrites');
  await page.locator('.k-verdict', { hasText: 'faulty' }).waitFor();
  assert.deepEqual(await drawnRows(page), [
    'both bar.sync',
    'ld.shared.u32 | st.shared.u32',
    'both bar.sync',
  ]);
  assert.deepEqual(
    await page.locator('.k-thread').allTextContents(),
    threads.map(({ thread: [x, y] }) => `thread (${x},${y})`).reverse(),
  );
  for (const { action, line, location, iterations } of threads) {
    const access = page.locator('.k-step-access', { hasText: `${action} ${element}` });
    await access.filter({ hasText: `iteration ${iterations}` }).click();
    assert.equal(await param(page, 'line'), String(line));
    await selected(page, 'Source', SOURCE[location.line - 1]);
  }
  await page.locator('.k-step-barrier').first().click();
  await page.reload();
  await selected(page, 'Source', 'barrier();');
  assert.deepEqual(await pane(page, 'Source').locator('.k-racing-line').allTextContents(), [
    'store();',
    'load();',
  ]);
  await page.locator('.k-step-barrier.k-selected').first().waitFor();
}

async function followLateWait(page) {
  assert.deepEqual(await drawnRows(page), [
    'cp.async.ca.shared.global',
    'both bar.sync',
    'cp.async.wait_all | cp.async.wait_all',
    'ld.shared.u32',
  ]);
  await page.locator('.k-flight').waitFor();
  for (const width of [1000, 700, 400])
    await atWidth(page, width, async () => assert.deepEqual(await cutOff(page), []));

  // The source then lies below the window, and a selection in it must not scroll the name away.
  await atWidth(page, 700, async () => {
    await page.setViewportSize({ width: 700, height: 400 });
    await page.keyboard.press('f');
    await selected(page, 'Source', '');
    await page.evaluate(
      () => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))),
    );
    assert.equal(
      await page.locator('.app-kernel').evaluate((view) => view.closest('.app-view').scrollTop),
      0,
    );
  });
}

async function followMachineCode(page) {
  await pane(page, 'Machine code').getByText('need nvdisasm').waitFor();
  await page.getByRole('button', { name: 'Spills' }).click();
  await selected(page, 'Machine code', 'STL');
  await says(page, 'as a spill');
  await page.locator('.k-summary', { hasText: 'Machine code' }).waitFor();

  await page.keyboard.press('Escape');
  await page.keyboard.press('M');
  await selected(page, 'Machine code', 'STG');
  await pane(page, 'PTX').locator('.k-linked-line', { hasText: 'st.global' }).waitFor();
  await page.locator('.k-node.k-selected', { hasText: 'EXIT' }).waitFor();
  const address = await param(page, 'address');
  await page.keyboard.press('x');
  await selected(page, 'PTX', 'st.global');
  await pane(page, 'Machine code').locator('.k-linked-line', { hasText: address }).waitFor();
  await page.locator('.k-node.k-selected', { hasText: 'ret;' }).waitFor();
  await page.goBack();
  await selected(page, 'Machine code', address);
}

async function readTime(page) {
  const [{ share, location }] = predicted.lines;
  const time = `~${predicted.time_us.toPrecision(3)} µs`;
  const interval = [predicted.time_low_us, predicted.time_high_us].map((us) => us.toPrecision(3)).join('–');
  await page.locator('.k-tile', { hasText: `${time}estimate, ${interval} µs` }).waitFor();
  const busy = percent(predicted.limits[predicted.bottleneck]);
  await page.locator('.k-bottleneck', { hasText: busy }).waitFor();
  await page.locator('.k-legend', { hasText: 'Estimated time' }).waitFor();
  await page.locator('.k-node[data-shade=heat4]', { hasText: '~100%' }).waitFor();

  await pane(page, 'The lines that cost most')
    .getByRole('button', { name: `:${location.line}` })
    .click();
  const line = pane(page, 'Source').locator('.k-selected-line.k-hot-line');
  const { y } = await line.boundingBox();
  const shares = await pane(page, 'Source')
    .locator('.k-share')
    .evaluateAll((all) => all.map((each) => [each.getBoundingClientRect().y, each.textContent]));
  assert.equal(shares.find(([top]) => Math.abs(top - y) < 5)[1], percent(share));
  await pane(page, 'PTX').locator('.k-selected-line.k-hot-line').waitFor();
}

for (const [delivery, url] of Object.entries(deliveries)) {
  test(`${delivery}: a race is drawn between its barriers, and leads to its source`, () =>
    withKernel(url, 'overwrites', followRace));

  test(`${delivery}: the Overview marks and filters the faulty kernels`, () =>
    withPage(`${url}#/?q=${encodeURIComponent('source:races verify=faulty,suspect')}`, async (page) => {
      await page.locator('.ov-fault').nth(1).waitFor();
      const names = await page.locator('.ui-grid .ui-name b').allTextContents();
      assert.deepEqual(names.sort(), ['overwrites', 'waits_late']);
    }));

  test(`${delivery}: machine code has a graph, and is linked to the PTX both ways`, () =>
    withKernel(url, 'name=spill', followMachineCode));

  test(`${delivery}: a kernel with no PTX has its graph and code, and claims no live registers`, () =>
    withKernel(url, 'name=spilling', async (page) => {
      await page.locator('.k-tile', { hasText: 'Real peakunknown' }).waitFor();
      assert.equal(await page.locator('.k-node').count(), bare.sass_blocks);
      assert.equal(await page.locator('.k-frame-loop').count(), bare.sass_loops);
      assert.equal(await page.locator('.k-sign-peak, .k-pressure, .k-meter[title]').count(), 0);
    }));

  test(`${delivery}: the time is predict's, is marked as an estimate, and heats the lines`, () =>
    withKernel(url, 'transpose_tiled', readTime));

  test(`${delivery}: a copy that is waited for too late is drawn across the barrier, in any window`, () =>
    withKernel(url, 'waits_late', followLateWait));
}

test('a file that is made of a database has its verdicts and times, unless the launch is another', async () => {
  const url = html(database, '--kernel=overwrites', ...options);
  await withPage(`${url}#/?q=verify%3Dfaulty`, async (page) => {
    await page.getByRole('link', { name: 'overwrites' }).click();
    await page.locator('.k-timeline').waitFor();
    await page.locator('.k-tile', { hasText: /Time on a100~/ }).waitFor();
  });
  await withKernel(html(database, '--kernel=overwrites', '--block=32'), 'overwrites', async (page) => {
    assert.equal(await page.locator('.k-verdict').count(), 0);
  });
});

const listing = spawnSync('nvdisasm', ['-plr', '-lrm=count', BARE], {
  cwd: root,
  encoding: 'utf8',
  maxBuffer: Infinity,
});

async function readRealRegisters(page) {
  const address = await page.locator('.k-instruction > span').first().textContent();
  const code = listing.stdout.slice(listing.stdout.indexOf('.text.spilling:'));
  const row = code.split('\n').find((line) => line.includes(`/*${address.slice(2)}*/`));
  const [, written, live] = /(R\d+),.*\/\/ \|\s*(\d+)/.exec(row);
  await page.locator('.k-tile', { hasText: `Real peak${live}at ${address}` }).waitFor();
  await pane(page, 'Machine code').locator('.k-selected-line').getByText(written, { exact: true }).click();
  await page.locator('.k-range.k-selected').waitFor();
  assert.equal(await pane(page, 'Machine code').locator('.k-selected-line .k-write').textContent(), written);

  await page.getByRole('tab', { name: 'peak' }).click();
  const groups = await page.locator('.k-group > .k-meter').allTextContents();
  assert.equal(
    groups.reduce((sum, text) => sum + Number(text), 0),
    Number(live),
  );
  assert.ok((await page.locator('.k-range').count()) <= Number(live));
}

for (const [delivery, open] of [
  ['file', () => html(BARE, '--kernel=spilling')],
  ['server', () => serve('--db', database)],
])
  test(
    `${delivery}: real registers have the uses and the peak that nvdisasm gives`,
    { skip: !!listing.error && 'needs nvdisasm' },
    async () => withKernel(await open(), 'name=spilling', readRealRegisters, { query: '&line=peak' }),
  );
