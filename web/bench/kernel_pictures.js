// Usage: CHROMIUM=/path/to/chromium node web/bench/kernel_pictures.js
// Draws the manual's pictures of the Kernel view again. It needs build/ptxstat, nvcc, nvdisasm and pngquant.
import { execFileSync } from 'node:child_process';
import { copyFileSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { chromium } from 'playwright-core';
import { cleanUp, program, root, scratch } from '../tests/program.js';

const browser = await chromium.launch({ executablePath: process.env.CHROMIUM });
const page = await browser.newPage();

function compiled(source, kind, ...flags) {
  copyFileSync(join(root, source), join(scratch, basename(source)));
  execFileSync('nvcc', [`-${kind}`, '-lineinfo', '-arch=sm_80', ...flags, basename(source)], {
    cwd: scratch,
  });
  return basename(source).replace(/cu$/, kind);
}

/** `prepare` may return the part of the page to draw. */
async function draw(name, args, query, prepare = () => {}, colorScheme = 'light') {
  await page.setViewportSize({ width: 1440, height: 900 });
  await page.emulateMedia({ colorScheme });
  const file = join(scratch, `${name}.html`);
  const cwd = args[0].includes('/') ? root : scratch;
  execFileSync(program, ['html', ...args, '--source-root=.', '-o', file], { cwd });
  await page.goto(`${pathToFileURL(file)}#/kernel?${query}`);
  await page.locator('.k-source .cm-line').first().waitFor();
  const part = (await prepare()) ?? page;
  await page.mouse.move(0, 0);
  await page.evaluate(() => new Promise(requestIdleCallback));
  const input = await part.screenshot();
  writeFileSync(
    join(root, `docs/images/kernel-${name}.png`),
    execFileSync('pngquant', ['--nofs', '256'], { input }),
  );
}

const click = (name) => page.getByRole('button', { name }).first().click();
const TRANSPOSE = 'corpus/ptx/nvcc/transpose.sm_80.ptx';

await draw('matmul', ['corpus/ptx/triton/matmul.sm_90a.ptx', '--ptxas'], 'q=matmul&line=peak&tab=peak');
await draw(
  'branch',
  ['corpus/ptx/nvcc/reduction.sm_80.ptx'],
  'q=interleaved&color=divergence',
  async () => {
    await click('Divergent');
    await click('Divergent');
  },
  'dark',
);
await draw('lanes', [TRANSPOSE, '--block=32,8'], 'q=transpose_naive', async () => {
  await page.setViewportSize({ width: 1440, height: 1000 });
  await click('uncoalesced-access');
  return page.locator('.k-details');
});
await draw(
  'machine',
  [compiled('bench/sgemm.cu', 'cubin', '-DKERNEL=shared_tiles'), '--block=1024'],
  'q=sgemm&code=machine&line=peak&reg=R12',
  undefined,
  'dark',
);
await draw(
  'race',
  [compiled('docs/images/rows.cu', 'ptx'), '--verify', '--block=256', '--arg=2=4'],
  'q=reverse',
  () => click('shared-race'),
);
await draw('time', [TRANSPOSE, '--gpu=a100', '--block=32,8', '--grid=128,128'], 'q=transpose_tiled');
await browser.close();
await cleanUp();
