// The findings of lint and of verify.
import { h, type Child } from '../../ui/dom';
import { formatCount } from '../../ui/format';
import type { Finding, KernelData, Story, Verification } from '../data';
import { link, sentence } from '../dom';
import { noFindings } from '../header';
import { sign } from '../marks';
import { isRace, locate, placeName, rankedFindings } from '../model';
import { list, paragraph, placeLink, section, siteOf, type Context } from './parts';
import { drawRace } from './race';

const verdicts: Record<Verification['verdict'], string> = {
  clean: 'No race, bad address or broken synchronisation was found in the blocks that were run.',
  incomplete: 'Nothing was found so far.',
  suspect: 'There are only possible findings, which rest on a guess.',
  faulty: 'There is a definite finding, which happens for the given launch.',
};

/**
 * Each link goes where it says. A spill's finding stands at the peak of the PTX, but has the source line of the
 * spills, and so gets two.
 */
function findingLinks(context: Context, finding: Finding): Child[] {
  const { data, controls } = context;
  const { frame } = finding;
  const found = locate(context.listing, finding);
  const source = frame !== null && placeLink(context, data.frames[frame]);
  if (!found) return [source];
  const { listing, at } = found;
  const place = listing.placeOf(at);
  const isOwn = frame === listing.code.instructions.frame[at];
  const name = `${listing.isMachine ? '' : 'PTX '}${listing.where(at)}${isOwn && place ? `, ${placeName(data, place)}` : ''}`;
  return [link(() => controls.select(found), name), !isOwn && source];
}

function tell(context: Context, finding: Finding, { event, remedy, guess, actors }: Story): Child[] {
  const other = actors.length > 1 && siteOf(context, actors[1]);
  const words = paragraph(
    `${sentence(event)} `,
    other && !isRace(finding) && link(() => context.controls.select(other.selection), `Go to ${other.name}`),
  );
  return [
    isRace(finding) && drawRace(context, finding),
    words,
    guess && paragraph(h('b', {}, 'If: '), `${guess}.`),
    paragraph(h('b', {}, 'Fix: '), `${remedy}.`),
  ];
}

export function drawFinding(context: Context, finding: Finding): HTMLElement {
  const { rule, severity, message, story } = finding;
  const certainty = story && (story.guess ? 'possible' : 'definite');
  const head = h(
    'div',
    'k-finding-head',
    sign(severity),
    h('b', {}, rule),
    h('span', 'k-dim', certainty ?? severity),
    ...(isRace(finding) ? [] : findingLinks(context, finding)),
  );
  return h(
    'div',
    `k-finding k-finding-${severity}`,
    head,
    ...(story ? tell(context, finding, story) : [h('div', {}, message)]),
  );
}

function describeVerdict({ verdict, reason, assumptions }: Verification): HTMLElement {
  return section(
    `Verify: ${verdict}`,
    paragraph(verdicts[verdict], reason && ` Findings may be missing: ${reason}.`),
    ...assumptions.map((text) => h('p', 'k-dim', sentence(text))),
  );
}

export function describeFindings(context: Context): Child[] {
  const { data } = context;
  const findings = rankedFindings(data);
  const spill = ({ frame, count }: KernelData['spills'][number]) =>
    h(
      'div',
      {},
      frame === null ? 'No source line' : placeLink(context, data.frames[frame]),
      `: ${formatCount(count, 'instruction')}`,
    );
  const spills = [...data.spills].sort((a, b) => b.count - a.count);
  const verdict = data.verification && describeVerdict(data.verification);
  const hasFault = findings.some(({ story }) => story);
  return [
    !hasFault && verdict,
    findings.length
      ? list('k-findings', findings, 50, (finding) => drawFinding(context, finding))
      : h('div', 'k-empty', noFindings(data)),
    hasFault && verdict,
    !verdict &&
      data.kind === 'entry' &&
      data.code &&
      h('p', 'k-dim', 'This kernel was not checked for races or bad addresses. That needs --verify.'),
    spills.length > 0 && section('Spills by source line', list('k-rows', spills, 20, spill)),
  ];
}
