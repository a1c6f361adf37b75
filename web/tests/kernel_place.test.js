// The Kernel view says one thing in all its panes, and the reader keeps their place in it.
import assert from 'node:assert/strict';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { html, ptxstat, scratch, serve } from './harness.js';
import { atWidth, cutOff, pane, param, ptxLine, says, selected, withKernel } from './kernel_harness.js';

const NESTS = 200;
const SPILLING = 'tests/fixtures/containers/lineinfo.cubin';
const HEADING = '.version 8.5\n.target sm_86\n.address_size 64\n';

const SOURCE = `float r = x[t];
if (t < 8) s[t * 32] = r;
if (t < 8) x[t * 64] = r;
`;
const GUARDED = `${HEADING}.entry guarded(.param .u64 x) .reqntid 128 {
.reg .b32 %t, %s, %o, %r, %far;\n.reg .b64 %x, %a;\n.reg .pred %p;\n.shared .align 4 .b8 s[16384];
.loc 1 1 1
ld.param.u64 %x, [x];
mov.u32 %t, %tid.x;
ld.global.u32 %r, [%x];
add.u32 %far, /* ${'far '.repeat(40)}*/ %r, 1;
.loc 1 2 1
setp.lt.u32 %p, %t, 8;
mov.u32 %s, s;
mad.lo.u32 %o, %t, 128, %s;
@%p st.shared.u32 [%o], %far;
.loc 1 3 1
mad.wide.u32 %a, %t, 256, %x;
@%p st.global.u32 [%a], %far;
ret;
}
.file 1 "guarded.cu"
`;

/** A loop around two loops, on three source lines of its own. The peak is at the function's start. */
const nest = (_, at) => `.loc 1 ${3 * at + 1} 1
outer${at}:\nadd.u32 %r, %r, 1;
${['a', 'b']
  .map(
    (inner, nth) => `.loc 1 ${3 * at + 2 + nth} 1
${inner}${at}:\n@%p bra ${inner}_out${at};\nadd.u32 %r, %r, 2;\nbra ${inner}${at};\n${inner}_out${at}:\nxor.b32 %r, %r, 3;`,
  )
  .join('\n')}
@%p bra outer${at};\nxor.b32 %r, %r, 5;\n`;
const NESTED = `${HEADING}.entry nested() {\n.reg .b32 %r, %s;\n.reg .pred %p;
mov.u32 %r, %tid.x;\nmov.u32 %s, %tid.y;\nsetp.lt.u32 %p, %r, %s;
${Array.from({ length: NESTS }, nest).join('')}ret;\n}\n.file 1 "nested.cu"\n`;

const folder = join(scratch, 'inputs');
mkdirSync(folder);
const metadata = { name: 'guarded', num_warps: 4, num_stages: 3, num_ctas: 1, shared: 0 };
const files = {
  'guarded.ptx': GUARDED,
  'guarded.json': JSON.stringify(metadata),
  'guarded.cu': SOURCE,
  'nested.ptx': NESTED,
  'nested.cu': 'step();\n'.repeat(3 * NESTS),
};
for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text);

const database = join(scratch, 'kernels.db');
ptxstat('index', folder, SPILLING, '--db', database, '--label', 'before');
const roots = ['--source-root', folder];
const deliveries = { file: html(database, ...roots), server: await serve('--db', database, ...roots) };
const json = (...args) => JSON.parse(ptxstat(...args, '--format', 'json'));
const guarded = json('report', join(folder, 'guarded.ptx')).modules[0];
const spill = json('lint', SPILLING).findings.find(({ rule }) => rule === 'register-spill');

const historyLength = (page) => page.evaluate(() => history.length);
const sourceSign = (page, nth) => pane(page, 'Source').locator('.k-sign-warning').nth(nth);

/** Where the graph's nodes are on the screen, to a few pixels, and which is selected. */
async function scenery(page) {
  await page.locator('.k-node').first().waitFor();
  return page.evaluate(async () => {
    await new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve)));
    return [...document.querySelectorAll('.k-node')].map((node) => {
      const { x, y, width } = node.getBoundingClientRect();
      return { name: node.textContent + node.className, box: [x, y, width] };
    });
  });
}

async function assertScenery(page, expected) {
  const seen = await scenery(page);
  const names = (nodes) => nodes.map(({ name }) => name);
  assert.deepEqual(names(seen), names(expected));
  const at = expected.findIndex(({ name }) => name.includes('k-selected'));
  seen[at].box.forEach((value, nth) =>
    assert.ok(Math.abs(value - expected[at].box[nth]) < 3, `${seen[at].box}`),
  );
}

/** Clicks down through the folded nodes that hold the source line, to the loop that starts on it. */
async function descendTo(page, line) {
  const loop = page
    .locator('.k-folded', { hasText: /^\+loop/ })
    .filter({ hasText: `nested.cu:${line}–${line + 2}` });
  while (!(await loop.count())) {
    const places = await page.locator('.k-folded .k-node-place').allTextContents();
    const holder = places.findIndex((place) => {
      const [first, last = first] = place.split(':')[1].split('–').map(Number);
      return first <= line + 1 && line + 1 <= last;
    });
    assert.ok(holder >= 0, `no folded node names line ${line + 1}`);
    await page.locator('.k-folded').nth(holder).dispatchEvent('click');
  }
  return loop;
}

async function agreeOnFigures(page) {
  await page.locator('.k-facts', { hasText: `label beforevariant ${guarded.variant}` }).waitFor();
  const beside = pane(page, 'PTX').locator('.k-margin', { has: page.locator('.k-sign-peak') });
  assert.equal(await beside.locator('.k-meter').textContent(), String(guarded.functions[0].live_peak));

  await sourceSign(page, 0).click();
  await says(page, 'bank-conflict');
  const ways = (await pane(page, 'Details').textContent()).match(/\d+-way/g);
  assert.deepEqual(ways, ['8-way', '8-way']);
  assert.equal(await page.locator('.k-phase .k-lane').count(), 8);
  await sourceSign(page, 1).click();
  await says(page, 'Global memory: 8 sectors');
  await pane(page, 'Source').locator('.cm-line', { hasText: 's[t * 32]' }).click();
  await says(page, 'bank-conflict');
}

async function keepSightAndKeys(page) {
  const scroller = pane(page, 'PTX').locator('.cm-scroller');
  await ptxLine(page, 'far far').getByText('%r', { exact: true }).click();
  assert.equal(await param(page, 'reg'), '%r');
  await scenery(page);
  assert.ok((await scroller.evaluate(({ scrollLeft }) => scrollLeft)) > 500);

  await page.getByRole('button', { name: 'Find in the PTX' }).click();
  await page.keyboard.type('mad.wide');
  await page.keyboard.press('Enter');
  await pane(page, 'PTX').locator('.cm-searchMatch').first().click();
  await selected(page, 'PTX', 'mad.wide');

  for (const menu of ['Colour by', 'Source file']) {
    await page.keyboard.press('Escape');
    await page.getByLabel(menu).press('p');
    assert.equal(await param(page, 'tab'), 'peak');
  }
  await pane(page, 'Source').locator('.cm-line').first().click();
  const entries = await historyLength(page);
  await page.keyboard.press('ArrowDown');
  await page.keyboard.press('ArrowDown');
  await selected(page, 'Source', 'x[t * 64]');
  assert.equal(await historyLength(page), entries);
}

async function foldWhereTheReaderIs(page) {
  const line = 3 * (NESTS - 30) + 1;
  const loop = await descendTo(page, line);
  assert.match(await loop.textContent(), /[^\d]2 inner loops/);
  await loop.dispatchEvent('click');
  const open = await scenery(page);
  await page.getByRole('button', { name: 'Fold', exact: true }).click();
  await loop.and(page.locator('.k-selected')).waitFor();
  await page.keyboard.press('+');
  const folded = await scenery(page);

  await page.reload();
  await assertScenery(page, folded);
  await page.goBack();
  await assertScenery(page, open);
  await page.keyboard.press('Backspace');
  await loop.and(page.locator('.k-selected')).waitFor();
  await page.keyboard.press('ArrowDown');
  assert.equal(await loop.and(page.locator('.k-selected')).count(), 0);
  await page.keyboard.press('ArrowUp');
  await loop.and(page.locator('.k-selected')).waitFor();

  await page.getByRole('button', { name: 'Enlarge Control flow' }).click();
  const enlarged = await scenery(page);
  await page.getByRole('link', { name: 'Overview' }).click();
  await page.goBack();
  await page.locator('.k-graph.k-enlarged').waitFor();
  await assertScenery(page, enlarged);
}

async function followSpillLinks(page) {
  const finding = page.locator('.k-finding', { hasText: 'register-spill' });
  await finding.getByRole('button', { name: `PTX line ${spill.line}`, exact: true }).click();
  assert.equal(await param(page, 'line'), String(spill.line));
  await finding.getByRole('button', { name: `kernels.cu:${spill.location.line}`, exact: true }).click();
  assert.equal(await param(page, 'src'), `${spill.location.file}:${spill.location.line}`);
  await finding.waitFor();
  await page.getByRole('tab', { name: 'findings' }).click();
  await says(page, 'not checked for races');
}

async function keepZoomAndSizes(page) {
  const labels = () => page.locator('.k-chart text').allTextContents();
  const height = async () => (await pane(page, 'Source').boundingBox()).height;
  const usual = await height();
  await page.locator('.k-source + .k-splitter').press('ArrowDown');
  await page.locator('.k-area').hover({ force: true });
  const whole = await labels();
  await page.mouse.wheel(0, -600);
  await page.waitForURL(/span=/);
  const zoomed = await labels();
  assert.notDeepEqual(zoomed, whole);
  await page.reload();
  await scenery(page);
  await page.evaluate(() => localStorage.clear());
  assert.equal((await labels()).at(-2), zoomed.at(-2));
  assert.ok(Math.abs((await height()) - usual - 40) < 3);
}

async function reachPanesWhenNarrow(page) {
  assert.deepEqual(await cutOff(page), []);
  for (const width of [700, 400])
    await atWidth(page, width, async () => {
      for (const tab of ['PTX', 'Source', 'Pressure', 'Graph']) {
        const name = tab === 'Graph' ? 'Control flow' : tab;
        await page.locator('.k-switcher').getByRole('button', { name: tab }).click();
        assert.ok((await pane(page, name).boundingBox()).width > width - 40);
        assert.deepEqual(await cutOff(page), []);
      }
    });
}

for (const [delivery, url] of Object.entries(deliveries)) {
  test(`${delivery}: the panes agree on figures, and clicks and keys do what they should`, () =>
    withKernel(url, 'guarded', (page) => agreeOnFigures(page).then(() => keepSightAndKeys(page))));

  test(`${delivery}: folding, the arrows, Back and a reload stay where the reader is`, () =>
    withKernel(url, 'nested', foldWhereTheReaderIs));

  test(`${delivery}: each link of a spill’s finding goes where it says`, () =>
    withKernel(url, 'name=spill', followSpillLinks, { query: '&tab=findings' }));

  test(`${delivery}: the chart keeps its zoom, and the panes their sizes`, () =>
    withKernel(url, 'nested', keepZoomAndSizes));

  test(`${delivery}: nothing is cut off in a narrow window, and every pane can be reached`, () =>
    withKernel(url, 'guarded', reachPanesWhenNarrow));
}
