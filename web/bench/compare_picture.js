// Usage: [PTXSTAT=build/ptxstat] CHROMIUM=chromium-headless-shell node compare_picture.js
// Takes docs/images/compare.png again. It needs nvcc, nvdisasm and pngquant.
import { execFileSync } from 'node:child_process';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { chromium } from 'playwright-core';
import { cleanUp, program, root, scratch } from '../tests/program.js';

const source = readFileSync(join(root, 'docs/images/decay.cu'), 'utf8');
const run = (command, ...args) => execFileSync(command, args, { cwd: scratch });
for (const [side, text] of Object.entries({ old: source, new: source.replace('0.9f', '0.9') })) {
  mkdirSync(join(scratch, side));
  writeFileSync(join(scratch, side, 'decay.cu'), text);
  run('nvcc', '-ptx', '-lineinfo', '-arch=sm_80', `${side}/decay.cu`, '-o', `${side}/decay.ptx`);
  // The picture shows the source's path, so it must not name the scratch folder.
  const ptx = join(scratch, side, 'decay.ptx');
  writeFileSync(ptx, readFileSync(ptx, 'utf8').replaceAll(`${scratch}/`, ''));
}
run(
  program,
  'html',
  'new/decay.ptx',
  '--diff=old/decay.ptx',
  '--ptxas',
  '--source-root=.',
  '-o',
  'changes.html',
);

const browser = await chromium.launch({ executablePath: process.env.CHROMIUM });
const page = await browser.newPage({ viewport: { width: 1280, height: 740 } });
await page.goto(`${pathToFileURL(join(scratch, 'changes.html'))}#/compare`);
await page.getByText('Side by side').click();
await page.locator('.cmp-reason').first().waitFor();
await page.mouse.move(0, 0);
const input = await page.screenshot({ animations: 'disabled' });
writeFileSync(join(root, 'docs/images/compare.png'), execFileSync('pngquant', ['--nofs', '256'], { input }));
await browser.close();
await cleanUp();
