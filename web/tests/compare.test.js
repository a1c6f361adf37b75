// The Compare view, from a file and from a server. tests/e2e/test_compare_view.py holds its data to `diff`.
import assert from 'node:assert/strict';
import { mkdirSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { test } from 'node:test';
import { html, ptxstat, scratch, serve, withPage } from './harness.js';

const MARKUP = '<img src=x onerror=alert(1)>';
const CUBINS = ['old', 'new'].map((side) => `tests/fixtures/machine-gate/${side}.cubin`);

/** A source file is dated back, so that it is older than its build however coarse the clock is. */
function write(name, text, secondsAgo = 0) {
  const path = join(scratch, name);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text);
  if (secondsAgo) utimesSync(path, Date.now() / 1000 - secondsAgo, Date.now() / 1000 - secondsAgo);
  return path;
}

const kernel = (name, body = '') =>
  `.entry ${name}() {\n.reg .b32 %r<99>;\n.reg .pred %p<9>;\n${body.replaceAll('; ', ';\n')}\nret;\n}\n`;

const writePtx = (name, source, ...kernels) =>
  write(name, `.version 8.5\n.target sm_86\n.address_size 64\n.file 1 "${source}"\n${kernels.join('')}`);

const padding = Array.from({ length: 30 }, (_, at) => `// ${at}\n`).join('');
const OLD_SOURCE = `void grows() {\n  int t = id(); // ${MARKUP}\n  float held;\n}\n${padding}int other = 1;\n`;
const NEW_SOURCE = `// A new line.\n${OLD_SOURCE.replace('held', 'held[64]').replace('other = 1', 'other = 2')}`;

// The new kernel has other numbers throughout, an array, another operand in `sub`, and another special register.
const OLD_BODY =
  '.loc 1 2 1\nmov.u32 %r1, %tid.x; mov.u32 %r2, %tid.y; setp.eq.u32 %p1, %r1, 0; @%p1 bra $L__BB0_1; ' +
  'add.u32 %r3, %r1, %r2; sub.u32 %r4, %r1, %r2; mov.u32 %r5, %envreg3;\n$L__BB0_1:\n.loc 1 3 1';
const NEW_BODY =
  '.local .b32 held[64];\n.loc 1 3 1\nmov.u32 %r11, %tid.x; // a comment\nmov.u32 %r22, %tid.y; ' +
  'setp.eq.u32 %p7, %r11, 0; @%p7 bra $L__BB3_9; add.u32 %r33, %r11, %r22; sub.u32 %r44, %r11, %r11; ' +
  'mov.u32 %r55, %envreg4;\n$L__tmp1:\n$L__BB3_9:\n.loc 1 4 1\nst.local.u32 [held], %r11;';
const steps = (step) => Array.from({ length: 1500 }, (_, at) => `add.u32 %r1, %r1, ${step * at};\n`).join('');
const long = (step) => kernel('long', `mov.u32 %r1, 0;\n${steps(step)}${'not.b32 %r1, %r1;\n'.repeat(step)}`);

const sources = [write('v1/k.cu', OLD_SOURCE, 60), write('v2/k.cu', NEW_SOURCE, 60)];
const old = writePtx('v1/k.ptx', sources[0], kernel('grows', OLD_BODY), kernel('goes'), long(1));
const now = writePtx('v2/k.ptx', sources[1], kernel('grows', NEW_BODY), kernel('_Z1fI3imgEvv'), long(2));

const index = (database, input, label) =>
  ptxstat('index', input, '--db', join(scratch, database), ...(label ? ['--label', label] : []));
const serveDatabase = (database) => serve('--db', join(scratch, database), '--source-root', scratch);
const compareFiles = (before, after, ...more) =>
  html(after, '--diff', before, '--source-root', scratch, ...more);

function serveBuilds(database, before, after) {
  index(database, before, 'before');
  index(database, after, 'after');
  return serveDatabase(database);
}

const served = await serveBuilds('builds.db', old, now);
const deliveries = [
  ['file', compareFiles(old, now)],
  ['server', served],
];

const link = (page, name) => page.getByRole('link', { name, exact: true });
const notice = (page, text) => page.getByRole('note').getByText(text).waitFor();
const paneIs = (page, name) => page.locator('.cmp-tabs [aria-current]', { hasText: name }).waitFor();

/** The rows that are marked, each as its texts, with the marks in braces. */
function changedRows(page) {
  const textOf = (half) =>
    [...(half.querySelector('code')?.childNodes ?? [])]
      .map((node) => (node.nodeName === 'MARK' ? `{${node.textContent}}` : node.textContent))
      .join('')
      .trim();
  return page.evaluate(
    `[...document.querySelectorAll('.cmp-differs')].map((row) => [...row.children].map(${textOf}))`,
  );
}

/** The new text of the row that a reason stands under. */
const rowAbove = (page, reason) =>
  page
    .locator('.cmp-reason', { hasText: reason })
    .evaluate((note) => note.previousSibling.lastChild.textContent);

for (const [delivery, url] of deliveries) {
  test(`${delivery}: the lists, and links to the right side`, () =>
    withPage(`${url}#/compare`, async (page) => {
      await page
        .locator('.cmp-function', { hasText: /grows.*local_bytes 0 → 256.*k\.cu:4 has 1 access/ })
        .waitFor();
      await link(page, '1 Added').click();
      await link(page, 'f<img>()').click();
      await page.locator('.app-kernel', { hasText: 'f<img>' }).waitFor();
      await page.goBack();
      await link(page, '1 Removed').click();
      await page.locator('.cmp-function', { hasText: 'goes' }).waitFor();
      assert.equal(await link(page, 'goes()').or(link(page, 'goes')).count(), +(delivery === 'server'));
      await link(page, '1 Worse').click();
      await link(page, 'grows').click();
      await link(page, 'Open the new version').click();
      await page.locator('.app-kernel', { hasText: '%envreg4' }).waitFor();
      await page.goBack();
      if (delivery === 'file') return assert.equal(await link(page, 'Open the old version').count(), 0);
      await link(page, 'Open the old version').click();
      await page.locator('.app-kernel', { hasText: '%envreg3' }).waitFor();
    }));

  test(`${delivery}: source and PTX side by side, with the reasons at their lines`, () =>
    withPage(`${url}#/compare?function=grows`, async (page) => {
      await paneIs(page, 'Source');
      const inFunction = [
        ['', '// A new line.'],
        ['float held;', 'float held{[}{64}{]};'],
      ];
      assert.deepEqual(await changedRows(page), inFunction);
      assert.match(await rowAbove(page, 'access to local memory'), /^4\s+float held\[64\]/);
      assert.equal(await page.locator('.cmp-half', { hasText: MARKUP }).count(), 2);
      await page.getByRole('button', { name: /other lines, of which 1 changed/ }).click();
      assert.deepEqual(await changedRows(page), [...inFunction, ['int other = {1};', 'int other = {2};']]);

      await link(page, 'PTX').click();
      await paneIs(page, 'PTX');
      await link(page, 'k.cu:4').click();
      await page.reload();
      await page.locator('.cmp-of-ptx .cmp-reason[aria-current]').waitFor();
      assert.deepEqual(await changedRows(page), [
        ['', '.local .b32 held[64];'],
        ['sub.u32 %r4, %r1, {%r2};', 'sub.u32 %r44, %r11, {%r11};'],
        ['mov.u32 %r5, {%envreg3};', 'mov.u32 %r55, {%envreg4};'],
        ['', 'st.local.u32 [held], %r11;'],
      ]);
      assert.match(await rowAbove(page, 'access to local memory'), /st\.local/);
      await page.goto(`${url}#/compare?function=goes`);
      await page.getByText('not among those that changed').waitFor();
    }));

  test(`${delivery}: a long function is drawn as it is scrolled, and nothing is cut off when narrow`, () =>
    withPage(`${url}#/compare?function=long`, async (page) => {
      await paneIs(page, 'PTX');
      assert.ok((await page.locator('.cmp-row').count()) < 1000);
      await page.locator('.cmp-pair').evaluate((pair) => (pair.scrollTop = pair.scrollHeight));
      await page.locator('.cmp-new', { hasText: '%r1, 2998;' }).waitFor();
      const size = page.viewportSize();
      for (const [query, ready] of [
        ['function=grows', '.cmp-of-source'],
        ['show=worse', '.cmp-tiles'],
      ]) {
        await page.goto(`${url}#/compare?${query}`);
        await page.locator(ready).waitFor();
        for (const width of [1280, 700, 400]) {
          await page.setViewportSize({ ...size, width });
          const overflowing = await page
            .locator('.cmp *:not(option)')
            .evaluateAll(
              (all, edge) =>
                all.filter((each) => each.getBoundingClientRect().right > edge).map((each) => each.className),
              width,
            );
          assert.deepEqual(overflowing, []);
        }
      }
      await page.setViewportSize(size);
    }));
}

test('server: builds are in the order of their indexing, and a new index shows', async () => {
  const input = writePtx('rolling.ptx', 'k.cu', kernel('grows', OLD_BODY));
  index('rolling.db', input);
  index('rolling.db', now, 'b');
  await withPage(`${await serveDatabase('rolling.db')}#/compare`, async (page) => {
    const [before, after] = ['Old', 'New'].map((name) => page.getByRole('combobox', { name }));
    await link(page, '1 Worse').waitFor();
    assert.deepEqual([await before.inputValue(), await after.inputValue()], ['', 'b']);
    await page.getByRole('button', { name: 'Swap' }).click();
    await link(page, '1 Better').waitFor();
    await page.reload();
    await link(page, '1 Better').waitFor();

    index('rolling.db', writePtx('rolling.ptx', 'k.cu', kernel('grows', NEW_BODY)));
    await page.getByRole('button', { name: 'Compare' }).click();
    await link(page, '0 Better').waitFor();
    index('rolling.db', old, 'a');
    await page.evaluate("dispatchEvent(new Event('focus'))");
    await before.locator('option[value=a]').waitFor({ state: 'attached' });
    assert.deepEqual(await before.evaluate((menu) => [...menu.options].map(({ value }) => value)), [
      'b',
      '',
      'a',
    ]);
    await before.selectOption('a');
    await link(page, '1 Worse').waitFor();
  });
});

test('server: with two sources, a link leads to the side that has the function', () =>
  withPage(`${served}#/compare?by=source&show=removed`, async (page) => {
    await link(page, 'goes').click();
    await page.locator('.app-kernel', { hasText: 'goes' }).waitFor();
  }));

async function showsOnlyTheNewSource(page, url, why) {
  await page.goto(`${url}#/compare?function=grows&pane=source`);
  await notice(page, why);
  assert.match(await rowAbove(page, 'access to local memory'), /held\[64\]/);
  assert.equal(await page.locator('.cmp-section .cmp-old').count(), 0);
}

test('the new source is never shown as the old', async () => {
  // One checkout is edited and built again, over the old build.
  const source = write('work/k.cu', OLD_SOURCE, 60);
  index('work.db', writePtx('work/k.ptx', source, kernel('grows', OLD_BODY)), 'before');
  write('work/k.cu', NEW_SOURCE, -1);
  const rebuilt = writePtx('work/k.ptx', source, kernel('grows', NEW_BODY));
  utimesSync(rebuilt, Date.now() / 1000 + 2, Date.now() / 1000 + 2);
  index('work.db', rebuilt, 'after');
  const changed = 'has changed on disk since the old build';
  const urls = [await serveDatabase('work.db'), compareFiles(`${join(scratch, 'work.db')}@before`, rebuilt)];
  for (const url of urls) await withPage(url, (page) => showsOnlyTheNewSource(page, url, changed));

  // A copy of the old build is newer than the edit, so no time tells of that.
  const copy = writePtx('work/copy.ptx', sources[1], kernel('grows', OLD_BODY));
  const gone = write('gone/old.cu', OLD_SOURCE, 60);
  const orphan = writePtx('gone/k.ptx', gone, kernel('grows', OLD_BODY));
  rmSync(gone);
  ptxstat('baseline', old, '-o', join(scratch, 'k.baseline'));
  for (const [url, why] of [
    [compareFiles(copy, now), 'nothing proves that it still holds the old text'],
    [await serveBuilds('copy.db', copy, now), 'nothing proves that it still holds the old text'],
    [compareFiles(orphan, now), 'old.cu was not found'],
    [compareFiles(join(scratch, 'k.baseline'), now), 'The old side is a baseline'],
  ])
    await withPage(url, (page) => showsOnlyTheNewSource(page, url, why));
});

test('file: a function for which there was no room says so', () =>
  withPage(`${compareFiles(old, now, '--max-kernels', '1')}#/compare?function=long`, (page) =>
    page.getByText("--kernel 'long'").waitFor(),
  ));

for (const [delivery, open] of [
  ['file', () => compareFiles(...CUBINS)],
  ['server', () => serveBuilds('cubins.db', ...CUBINS)],
])
  test(`${delivery}: machine code side by side`, async () =>
    withPage(`${await open()}#/compare`, async (page) => {
      await page.locator('.cmp-panes td', { hasText: /^registers$/ }).waitFor();
      assert.doesNotMatch(await page.textContent('.cmp-panes'), /registers_estimated|[+−]0\.0%/);
      await page.locator('.cmp-function', { hasText: 'double_in_loop' }).getByText('Side by side').click();
      await link(page, 'Machine code').click();
      await paneIs(page, 'Machine code');
      const rows = await changedRows(page);
      assert.ok(rows.some(([, text]) => text.startsWith('DFMA')));
      assert.ok(rows.some(([text]) => text.startsWith('FFMA')));
      assert.ok(!rows.some(([before, after]) => /BRA/.test(before) && /BRA/.test(after)));
    }));
