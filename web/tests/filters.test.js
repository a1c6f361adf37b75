// One set of filters, which a file and a server must both answer as the report says, and the plots' links.
import assert from 'node:assert/strict';
import { mkdirSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { test } from 'node:test';
import { html, ptxstat, scratch, serve, withPage, writeKernels } from './harness.js';

mkdirSync(join(scratch, 'triton'));
writeFileSync(
  join(scratch, 'triton/k.json'),
  '{"hash": "1f", "num_warps": 4, "num_stages": 3, "shared": 0, "name": "k"}',
);
const mma = (shape, a, b) =>
  `mma.sync.aligned.${shape}.row.col.f16.f16.f16.f16 {%r,%r}, {${a}}, {${b}}, {%r,%r};`;
const wmma = 'wmma.mma.sync.aligned.row.row.m16n16k16.f16.f16 A4, A8, A8, A4;'.replace(
  /A(\d)/g,
  (_, count) => `{${Array(+count).fill('%r')}}`,
);
const labelled = [
  'tests/fixtures/containers/lineinfo.cubin',
  'tests/fixtures/decoder/sm_100a.cubin', // its multiplies have no shape
  'tests/fixtures/decoder/sm_61.cubin', // its instructions are not read
];
const unlabelled = [
  ...['gemm_mma.sm_80', 'gemm_wgmma.sm_90a', 'gemm_wmma.sm_75', 'recursive.sm_80', 'scan.sm_120'].map(
    (name) => `corpus/ptx/nvcc/${name}.ptx`,
  ),
  writeKernels('triton/k.ptx', [['k']]),
  writeKernels('Mixed, ü.ptx', [
    ['two_kinds', mma('m16n8k8', '%r,%r', '%r') + wmma],
    ['_Z6blocksILi4EEvv'], // blocks<4>()
    ['_Z5stackIiEvv'], // stack<int>()
  ]),
];
const database = join(scratch, 'filters.db');
ptxstat('index', ...labelled, '--db', database, '--label', 'Before');
ptxstat('index', ...unlabelled, '--db', database);
const deliveries = { file: html(database, '--max-kernels', '1'), server: await serve('--db', database) };

function reported(inputs, label) {
  return JSON.parse(ptxstat('report', ...inputs, '--format', 'json')).modules.flatMap(
    ({ functions, ...module }) =>
      functions.map((each) => ({
        ...each,
        ...{ label, source: module.source, target: module.target, variant: module.variant },
        regs: each.registers ?? each.registers_estimated,
        percent: each.occupancy === null ? NaN : Math.round(each.occupancy * 100),
        multiplies: each.instructions === null ? each.sass_tensor : each.tensor,
      })),
  );
}
const functions = [...reported(labelled, 'Before'), ...reported(unlabelled, null)];

/** Each has the ways to write a filter, and what it keeps. */
const SELECTIONS = [
  [['GEMM half', 'gemm and HALF'], (f) => /gemm.*half/.test(f.demangled)],
  [['"<signed char, int>"', 'wmma<signed char, int>(signed'], (f) => f.demangled.includes('signed')],
  [['blocks<4>'], (f) => f.demangled.includes('blocks<4>')],
  [['stack<int>', 'function:"stack<"'], (f) => f.demangled.includes('stack<')],
  [['regs>100', 'regs > 100', 'Regs> 100', 'REGS >~100', 'regs=>101', 'regs≥1.01e2'], (f) => f.regs > 100],
  [['regs=24', 'regs == 24', 'regs:24'], (f) => f.regs === 24],
  [['regs<>24'], (f) => f.regs !== null && f.regs !== 24],
  [['code_bytes>1,024'], (f) => f.code_bytes > 1024],
  [['occupancy<50', 'occupancy<50%', 'occupancy < 50 %', 'occupancy<.5'], (f) => f.percent < 50],
  [['occupancy=19', 'occupancy=0.1875'], (f) => f.percent === 19],
  [['occupancy=1', 'occupancy>=100'], (f) => f.percent === 100],
  [['stack>0', 'stack_bytes>0'], (f) => f.stack_bytes > 0],
  [['Tensor>0, target=SM_80', 'tensor>0 && target=sm_80'], (f) => f.tensor_ops > 0 && f.target === 'sm_80'],
  [['recursive=yes', 'recursive=1'], (f) => f.recursive],
  [['kind!=Entry', 'kind=func'], (f) => f.kind === 'func'],
  [['target=sm_61,sm_75'], (f) => ['sm_61', 'sm_75'].includes(f.target)],
  [['target!=sm_61,sm_75'], (f) => !['sm_61', 'sm_75'].includes(f.target)],
  // These pin the columns that take a list, which both deliveries name. kernel_runs.test.js has `verify`.
  [['kind=func,func', 'kind!=entry,entry'], (f) => f.kind === 'func'],
  [['id=1,2 id!=2,3 source:lineinfo'], (f) => f === functions[0]],
  [['occupancy_limiter=registers,shared'], (f) => /registers|shared/.test(f.occupancy_limiter)],
  [['occupancy_basis!=measured'], (f) => f.occupancy_basis === 'estimated'],
  [['source:"mixed, ü"', `source="${unlabelled.at(-1)}"`], (f) => f.source.includes('Mixed')],
  [['label=Before', 'label!=""'], (f) => f.label],
  [['label=""', 'label!=Before'], (f) => !f.label],
  [['variant:warps=4'], (f) => f.variant],
  [['family=MMA'], (f) => f.multiplies?.some(({ family }) => family === 'mma')],
  [['family!=mma'], (f) => f.multiplies?.every(({ family }) => family !== 'mma')],
  [['shape!=m16n16k16'], (f) => f.multiplies?.every(({ shape }) => shape && shape !== 'm16n16k16')],
  [['family=mma shape=m16n16k16', 'multiply=mma.m16n8k8'], (f) => f.name === 'two_kinds'],
  [['space=Shared'], (f) => f.shared_loads + f.shared_stores > 0],
  [['space!=param'], (f) => f.param_loads === 0 && f.param_stores === 0],
];

/** Each matches nothing, and the page must say why. */
const MISTAKES = {
  'ocupancy<50': 'There is no metric “ocupancy”. Did you mean occupancy?',
  'gemm regz > 100': 'Did you mean regs?',
  'live peak>100': 'Did you mean live_peak',
  'tagret=sm_80': 'Did you mean target?',
  'colour:red': 'There is no metric “colour”',
  'regs>many': 'regs takes a number, not “many”',
  'regs<many': 'regs takes a number, not “many”',
  'regs>50%': 'regs takes a number',
  'regs>': 'needs a value',
  'occupancy<150': 'from 0% to 100%',
  'recursive=2': 'yes or no',
  'kind=kernel': 'one of entry, func',
  'occupancy_limiter=regs': 'one of warps, blocks',
  'target>sm_80': 'target is text',
  'gemm or tile': 'there is no “or”',
  'warp_instructions>0': 'not known for any function here. It needs a launch',
  'registers>100': 'Did you mean regs>100?',
  'target=sm_90': 'one of sm_100a, sm_120, sm_61',
  'label=before': 'Did you mean label=Before?',
  'source=lineinfo.cubin': 'Did you mean source:lineinfo.cubin?',
  'label=Before,After': 'label takes one value, and no list',
  'family=mma,wmma': 'family takes one value, and no list',
  'verify=faulty,suspect': 'No kernel here was verified',
  sm_61: 'Did you mean target:sm_61?',
  'source:Ü': 'None has source:Ü',
  'multiply=mma.m16n16k16': 'None has',
  'gemm target=sm_61': 'none matches them all',
  '%': 'No name holds “%”',
};

/** Follows a link to the filter, and gives each row's name and source once they have come. */
async function rowsOf(page, filter) {
  await page.evaluate(
    (q) => location.replace(`#/?${new URLSearchParams({ q, plots: 'off', columns: 'source' })}`),
    filter,
  );
  await page.waitForFunction(
    (q) => document.querySelector('.ov-filter').value === q && !document.querySelector('.ov [aria-busy]'),
    filter,
  );
  return page.$$eval('.ov tbody tr', (rows) =>
    rows.map((row) => `${row.querySelector('.ui-name').title} ${row.cells[1].textContent}`).sort(),
  );
}

async function countShown(page) {
  await page.waitForFunction(() => !document.querySelector('.ov [aria-busy]'));
  return parseInt(await page.textContent('.ov-count'));
}

for (const [delivery, url] of Object.entries(deliveries)) {
  test(`${delivery}: each filter keeps what the report says`, () =>
    withPage(
      `${url}#/?plots=off`,
      async (page) => {
        await page.locator('.ov tbody a').first().waitFor();
        for (const [spellings, keep] of SELECTIONS) {
          const expected = functions.filter(keep).map((f) => `${f.demangled} ${basename(f.source)}`);
          assert.ok(expected.length > 0 && expected.length < functions.length, spellings[0]);
          for (const filter of spellings)
            assert.deepEqual(await rowsOf(page, filter), expected.sort(), filter);
        }
      },
      { height: 900 },
    ));

  test(`${delivery}: a filter that matches nothing says why`, () =>
    withPage(`${url}#/?plots=off`, async (page) => {
      await page.locator('.ov tbody a').first().waitFor();
      for (const [filter, reason] of Object.entries(MISTAKES)) {
        assert.deepEqual(await rowsOf(page, filter), [], filter);
        const told = await page.waitForFunction(() => document.querySelector('.ov-notice p')?.textContent);
        assert.ok((await told.jsonValue()).includes(reason), `${filter}: ${await told.jsonValue()}`);
      }
      await rowsOf(page, 'gemm registers>100');
      await page.getByRole('link', { name: 'regs>100' }).click();
      await page.getByText('2 functions', { exact: true }).waitFor();
    }));

  test(`${delivery}: a bar or a dot selects as many functions as it says`, () =>
    withPage(url, async (page) => {
      await page.locator('.ov-links a').first().waitFor();
      const bars = await page.$$eval('.ov-links a', (links) =>
        links.map((link) => [link.href.baseVal, link.textContent]),
      );
      // A measured and an estimated count share this place.
      const shared = functions.filter((f) => f.regs === 15 && f.percent === 100);
      assert.equal(new Set(shared.map((f) => f.occupancy_basis)).size, 2);
      const dots = await page.locator('.ov-dots path').all();
      const places = await Promise.all(dots.map((dot) => dot.boundingBox()));
      const claims = [];
      for (const { x, y, width, height } of places.filter((place) => place.x < 120)) {
        await page.mouse.move(x + width / 2, y + height / 2);
        const tip = await page.textContent('.ov-scatter [aria-label=tip] text');
        claims.push(tip);
        await page.mouse.click(x + width / 2, y + height / 2);
        await page.waitForURL(/regs/);
        assert.equal(await countShown(page), parseInt(tip.replace(/^\W/, '')), tip);
        await page.goBack();
        await countShown(page);
      }
      assert.ok(
        claims.some((tip) => tip.includes(`${shared.length} functions, 1 of them estimated`)),
        claims.join(),
      );
      for (const [href, title] of bars.filter(([, title]) => title.includes('function'))) {
        const rows = await rowsOf(page, new URLSearchParams(href.slice(3)).get('q'));
        assert.equal(rows.length, +/: (\d+)/.exec(title)[1], title);
      }
    }));
}
