// The SQL console, which only a server has.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { program, ptxstat, scratch, serve, withPage, writeKernels } from './harness.js';

const MARKUP = '<img src=x onerror=alert(1)>';
const REFUSED = { expectedError: /status of 400/ };
const local = (words) => `.local .b32 held[${words}];\nmov.u32 %r, %tid.x;\nst.local.u32 [held], %r;`;

// One path under three labels, so that only the label tells its kernels apart. `after` is not the last.
const database = join(scratch, 'builds.db');
for (const [label, body] of [
  ['after', `${local(8)}\nst.local.u32 [held+4], %r;`],
  ['before', local(64)],
  ['', local(2)],
])
  ptxstat(
    'index',
    writeKernels('k.ptx', [['k', body]]),
    '--db',
    database,
    ...(label ? ['--label', label] : []),
  );
const served = await serve('--db', database);

const urlOf = (params) => `${served}#/sql?${new URLSearchParams(params)}`;
const editor = (page) => page.getByRole('textbox', { name: 'SQL' });
const typed = (page) =>
  page.$$eval('.sql-editor .cm-line', (lines) => lines.map((line) => line.textContent).join('\n'));
const cell = (page, text) => page.locator('.sql-result td').getByText(text, { exact: true }).first();

/** The command line's message, without what it puts before it. */
function complaint(...args) {
  const { stderr } = spawnSync(program, ['query', '--db', database, ...args], { encoding: 'utf8' });
  return /(?:error|warning: \S+): (.+)/.exec(stderr)[1];
}

async function downloaded(page) {
  const downloading = page.waitForEvent('download');
  await page.getByRole('button', { name: 'Download CSV' }).click();
  return readFileSync(await (await downloading).path(), 'utf8');
}

test('a ready-made query is refused, and warns, as on the command line', () =>
  withPage(
    urlOf({ name: 'label-change' }),
    async (page) => {
      await page.getByText('Give “old” a value').waitFor();
      await page.getByLabel('old', { exact: true }).fill('before');
      await page.getByLabel('new', { exact: true }).fill('aftre');
      await page.keyboard.press('Enter');
      const refusal = complaint('label-change', '--param=old=before', '--param=new=aftre');
      await page.getByRole('alert').getByText(refusal, { exact: true }).waitFor();

      await editor(page).press('Control+End');
      await page.keyboard.insertText(' -- an edited copy');
      await page.keyboard.press('Control+Enter');
      await page.waitForURL(/\?sql=/);
      await page.getByRole('alert').getByText(refusal, { exact: true }).waitFor();

      await page.getByLabel('old', { exact: true }).fill('');
      await page.getByLabel('new', { exact: true }).fill('after');
      await page.keyboard.press('Enter');
      await cell(page, 'changed').waitFor();

      await page.goto(urlOf({ name: 'verdicts' }));
      await page.getByText(complaint('verdicts')).waitFor();
      await page.goto(urlOf({ name: 'presure' }));
      await page.getByRole('alert').getByText(complaint('presure')).waitFor();
      await page.goto(urlOf({ sql: 'DELETE FROM symbol' }));
      await page.getByRole('alert').getByText('may not write').waitFor();
    },
    REFUSED,
  ));

test('values are shown as the command line prints them, and the CSV is of the answer', async () => {
  const sql = `SELECT 7847075.25 AS a, 9007199254740993 AS b, 1e-7 / 3 AS c, 1e999 AS d, '${MARKUP}' AS m`;
  const csv = ptxstat('query', '--db', database, '--format', 'csv', sql);
  await withPage(urlOf({ sql }), async (page) => {
    await cell(page, MARKUP).waitFor();
    const shown = await page.locator('.sql-result td').allTextContents();
    assert.equal(shown.filter(Boolean).join(), csv.split('\n')[1]);
    assert.deepEqual(shown.slice(0, 2), ['7847075.25', '9007199254740993']);
    await editor(page).fill('SELECT 1');
    await page.getByText('Edited since this answer').waitFor();
    assert.equal(await downloaded(page), csv);
  });
});

test('a link opens the very function of its row', () =>
  withPage(urlOf({ name: 'local-memory' }), async (page) => {
    async function opens(row, label) {
      await page
        .locator('.sql-result tr', { has: page.getByText(row, { exact: true }) })
        .getByRole('link')
        .first()
        .click();
      const [{ id }] = JSON.parse(
        ptxstat(
          'query',
          '--db',
          database,
          '--format=json',
          `SELECT id FROM functions WHERE label = '${label}'`,
        ),
      );
      await page.locator('.app-kernel').waitFor();
      assert.equal(new URL(page.url()).hash, `#/kernel/${id}`);
      await page.goBack();
    }
    await opens('256', 'before');
    await opens('32', 'after');
    assert.equal(
      await downloaded(page),
      ptxstat('query', '--db', database, '--format', 'csv', 'local-memory'),
    );
    await page.goto(urlOf({ name: 'label-change', ':old': 'before', ':new': 'after' }));
    await opens('changed', 'after');
    await page.goto(urlOf({ sql: 'SELECT id, name, local_bytes + 1 FROM functions' }));
    await opens('257', 'before');
    await page.goto(urlOf({ sql: 'SELECT demangled, local_bytes + 2, id AS link_id FROM functions' }));
    await page.locator('.sql-result th', { hasText: 'link_id' }).waitFor();
    await opens('258', 'before');

    await page.goto(urlOf({ sql: 'SELECT demangled, 77 FROM functions LIMIT 1' }));
    await cell(page, '77').waitFor();
    await page.locator('.sql-result a').click();
    await page.locator('.ov-count').getByText('3 functions').waitFor();
    await page.keyboard.press('K');
    await page.locator('.app-kernel').waitFor();
  }));

test('Enter starts a new line, and Tab completes', () =>
  withPage(urlOf({ sql: 'SELECT 1' }), async (page) => {
    await editor(page).fill('');
    await page.keyboard.type('select target');
    await page.getByRole('option', { name: 'target', exact: true }).waitFor();
    assert.equal(await page.locator('[role=option][aria-selected]').count(), 0);
    await page.keyboard.press('Enter');
    await page.keyboard.type('from sass_tra');
    await page.getByRole('option', { name: 'sass_traffic' }).waitFor();
    await page.locator('.cm-tooltip-autocomplete:not(.cm-tooltip-autocomplete-disabled)').waitFor();
    await page.keyboard.press('Tab');
    assert.equal(await typed(page), 'select target\nfrom sass_traffic');
  }));

test('what was typed outlasts Back and a reload, and "Try again" runs it', () =>
  withPage(
    urlOf({ sql: 'SELECT nonsense' }),
    async (page) => {
      await page.getByRole('alert').waitFor();
      await editor(page).fill('SELECT :n + 40');
      await page.getByLabel('n', { exact: true }).fill('2');
      await page.locator('.sql-queries').getByText('pressure', { exact: true }).click();
      await page.getByText(/^3 rows/).waitFor();
      await page.goBack();
      await page.getByRole('alert').waitFor();
      assert.equal(await typed(page), 'SELECT :n + 40');
      await page.reload();
      await page.getByRole('button', { name: 'Try again' }).click();
      await cell(page, '42').waitFor();
      await page.reload();
      await cell(page, '42').waitFor();
      await page.goBack();
      await page.getByRole('alert').waitFor();
      assert.equal(await typed(page), 'SELECT nonsense');
    },
    REFUSED,
  ));
