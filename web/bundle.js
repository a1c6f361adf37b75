// Usage: node bundle.js OUTPUT.c
// Bundles the page, and writes its script and its styles as the C source of `page_bundle`.
// Ubuntu 22.04 has Node.js 12, so this has no `await` at the top level and no `node:` imports.
import { writeFileSync } from 'fs';
import { fileURLToPath } from 'url';
import esbuild from 'esbuild';

const { outputFiles } = esbuild.buildSync({
  absWorkingDir: fileURLToPath(new URL('.', import.meta.url)),
  entryPoints: ['src/main.ts'],
  outdir: 'unwritten',
  write: false,
  bundle: true,
  minify: true,
  target: 'es2022',
  logLevel: 'warning',
});

function row(name, extension) {
  const { contents, text } = outputFiles.find((file) => file.path.endsWith(extension));
  // Either would change where the HTML parser takes the element to end.
  if (/<\/(script|style)|<!--/i.test(text)) throw new Error(`the ${name} cannot be put inside HTML`);
  const literal = Buffer.from(contents)
    .toString('latin1')
    .replace(/[^ -~]|["\\?]/g, (byte) => '\\' + byte.charCodeAt(0).toString(8).padStart(3, '0'));
  return `    {"${name}", {"${literal}", ${contents.length}}},\n`;
}

writeFileSync(
  process.argv[2],
  `#include "base/embedded.h"

static const EmbeddedFile files[] = {
${row('script', '.js')}${row('styles', '.css')}};
const EmbeddedFiles page_bundle = {files, G_N_ELEMENTS(files)};
`,
);
