// The function's name, its key figures, and its findings by rule.
import { h, type Child } from '../ui/dom';
import { formatCount, formatNumber } from '../ui/format';
import type { Finding, KernelData } from './data';
import { tool } from './dom';
import { sign } from './marks';
import { addTo, locate, rankedFindings, sourceLineOf, timingOf, type Listing } from './model';
import { divergentBranches, selectListing, selectNext, selectPeak } from './moves';
import type { Controls, Focus } from './state';

interface Tile {
  label: string;
  value: string | undefined;
  note?: string | false;
  isBad?: boolean;
  click?: () => void;
}

const LONG_NOTE = 24;

const valueOf = (data: KernelData, metric: string) => data.figures[metric]?.[0];
const textOf = (data: KernelData, metric: string) => data.figures[metric]?.[1];

function registersTile(data: KernelData): Tile {
  const [low, high] = ['low', 'high'].map((end) => textOf(data, `registers_estimated_${end}`));
  const [measured, estimated] = [textOf(data, 'registers'), textOf(data, 'registers_estimated')];
  const note = measured ? 'from ptxas' : estimated && (low && high ? `estimate, ${low}–${high}` : 'estimate');
  return { label: 'Registers', value: measured ?? estimated, note };
}

function occupancyTile(data: KernelData): Tile {
  const limiter = textOf(data, 'occupancy_limiter')?.replace('_', ' ');
  const isAssumed = textOf(data, 'block_threads_source') === 'default';
  const parts = [
    textOf(data, 'occupancy_basis') === 'estimated' && 'estimate',
    `limit: ${limiter}`,
    `${textOf(data, 'block_threads')} threads${isAssumed ? ' assumed' : ''}`,
  ];
  return {
    label: 'Occupancy',
    value: textOf(data, 'occupancy'),
    note: !!limiter && parts.filter(Boolean).join(', '),
  };
}

function spillsTile(data: KernelData): Tile {
  const [stores, loads, instructions] = ['store_bytes', 'load_bytes', 'instructions'].map((name) =>
    valueOf(data, `spill_${name}`),
  );
  if (stores !== undefined)
    return { label: 'Spills', value: `${stores} B`, note: `stored, ${loads} B loaded`, isBad: stores > 0 };
  if (instructions !== undefined)
    return { label: 'Spills', value: String(instructions), note: 'instructions', isBad: instructions > 0 };
  const isLikely = !data.figures.registers && valueOf(data, 'spill_predicted') === 1;
  return {
    label: 'Spills',
    value: isLikely ? 'likely' : undefined,
    note: isLikely ? 'estimate' : !!data.code && 'needs --ptxas',
    isBad: isLikely,
  };
}

function sharedTile(data: KernelData): Tile {
  const fixed =
    textOf(data, 'static_shared_bytes') ?? textOf(data, 'total_shared_bytes') ?? textOf(data, 'shared_bytes');
  const dynamic = textOf(data, 'dynamic_shared_bytes');
  const note = dynamic
    ? `static, ${dynamic} B dynamic`
    : data.lacks_dynamic_shared
      ? 'static, dynamic unknown'
      : 'static';
  return { label: 'Shared', value: fixed && `${fixed} B`, note: !!(fixed ?? dynamic) && note };
}

function timeTile(data: KernelData, controls: Controls): Tile {
  const timing = timingOf(data);
  const limit = timing?.limits.find(({ name }) => name === timing.bottleneck)?.title;
  return {
    label: `Time on ${data.prediction?.gpu}`,
    value: timing ? `~${timing.time}` : undefined,
    note: timing ? `estimate, ${timing.interval}, limit: ${limit}` : 'no estimate',
    click: () => controls.change({ tab: 'time' }),
  };
}

function peakTile(listing: Listing, controls: Controls): Tile {
  const { peak, isMachine, other, code } = listing;
  return {
    label: isMachine ? 'Real peak' : 'Live peak',
    value: isMachine ? peak?.live.toString() : textOf(listing.data, 'live_peak'),
    note: peak
      ? `at ${other && !isMachine ? 'PTX ' : ''}${listing.where(peak.at)}`
      : !code.has_registers && 'needs nvdisasm',
    click: peak ? () => selectPeak(listing, controls) : undefined,
  };
}

/** Of the PTX or, where there is none, of the machine code. */
function codeTiles(listing: Listing, controls: Controls): (Tile | false)[] {
  const { data, code, other } = listing;
  const divergent = divergentBranches(listing);
  const multiplies = code.instructions.tensor.flatMap((isTensor, at) => (isTensor ? [at] : []));
  const shapes = [...new Set(data.multiplies.map(({ shape, family }) => shape ?? family))];
  return [
    {
      label: 'Instructions',
      value: formatNumber(listing.count),
      note: other ? `${formatNumber(other.count)} in machine code` : formatCount(code.loops.length, 'loop'),
    },
    !listing.isMachine && {
      label: 'Divergent',
      value: formatNumber(divergent.length),
      note: `of ${formatCount(code.branches.length, 'branch', 'branches')}`,
      click: divergent.length ? () => selectNext(controls, listing, divergent) : undefined,
    },
    multiplies.length > 0 && {
      label: 'Multiplies',
      value: formatNumber(multiplies.length),
      note: shapes.slice(0, 2).join(', '),
      click: () => selectNext(controls, listing, multiplies),
    },
  ];
}

function tilesOf(data: KernelData, listings: Listing[], controls: Controls): Tile[] {
  const bytes = (label: string, metric: string) => ({
    label,
    value: textOf(data, metric) && `${textOf(data, metric)} B`,
  });
  const spilling = listings.find(({ spills }) => spills.length);
  const tiles = [
    data.prediction && timeTile(data, controls),
    registersTile(data),
    occupancyTile(data),
    { ...spillsTile(data), click: spilling && (() => selectNext(controls, spilling, spilling.spills)) },
    sharedTile(data),
    ...(data.code ? [] : [bytes('Stack', 'stack_bytes'), bytes('Code', 'code_bytes')]),
    ...listings.map((listing) => peakTile(listing, controls)),
    ...(listings.length ? codeTiles(listings[0], controls) : []),
  ];
  return tiles.filter((tile) => !!tile);
}

/** A note breaks at its commas. */
const phrases = (note: string) =>
  note.split(/(?<=,) /).flatMap((phrase, at) => [at > 0 && ' ', h('span', 'k-phrase', phrase)]);

function drawTile({ label, value, note, isBad, click }: Tile): HTMLElement {
  const figure = h(
    'span',
    `k-figure ${value ? '' : 'k-unknown'} ${isBad ? 'k-bad' : ''}`,
    value ?? 'unknown',
  );
  const content = [
    h('span', 'k-tile-label', label),
    figure,
    h('span', 'k-tile-note', ...phrases(note || '')),
  ];
  const classes = note && note.length > LONG_NOTE ? 'k-tile k-tile-wide' : 'k-tile';
  return click
    ? h('button', { class: classes, type: 'button', click }, ...content)
    : h('div', classes, ...content);
}

export const noFindings = ({ code }: KernelData) =>
  code ? 'No findings' : 'No findings, but most rules need the PTX';

/** Goes to the next of the findings that have an instruction or, if none has, lists them. */
function selectFinding(data: KernelData, controls: Controls, findings: Finding[]): void {
  const places = findings.flatMap((finding) => locate(controls.state.listing, finding) ?? []);
  if (!places.length)
    return controls.select({ place: sourceLineOf(data, findings[0].frame), tab: 'findings' });
  const { listing } = places[0];
  selectNext(
    controls,
    listing,
    places.flatMap((place) => (place.listing === listing ? [place.at] : [])),
  );
}

function verdictChip({ verification }: KernelData, controls: Controls): Child {
  if (!verification) return null;
  const click = () => controls.change({ tab: 'findings' });
  const chip = {
    class: `k-chip k-verdict k-verdict-${verification.verdict}`,
    type: 'button',
    title: verification.reason,
    click,
  };
  return h('button', chip, 'verify: ', h('b', {}, verification.verdict));
}

function findingChips(data: KernelData, controls: Controls): Child[] {
  const byRule = new Map<string, Finding[]>();
  for (const finding of rankedFindings(data)) addTo(byRule, finding.rule, finding);
  if (!byRule.size) return [h('span', 'k-dim', noFindings(data))];
  return [...byRule].map(([rule, findings]) => {
    const click = () => selectFinding(data, controls, findings);
    const chip = {
      class: `k-chip k-chip-${findings[0].severity}`,
      type: 'button',
      title: findings[0].message,
      click,
    };
    return h(
      'button',
      chip,
      sign(findings[0].severity),
      rule,
      findings.length > 1 && h('b', {}, String(findings.length)),
    );
  });
}

function drawFacts(data: KernelData): HTMLElement {
  const kind = data.kind === 'entry' ? 'kernel' : 'device function';
  const facts = [kind, data.target, data.source, data.machine && !data.code && !data.damage && 'no PTX'];
  const tag = (name: string, value: string | null) =>
    value && h('span', 'k-build', `${name} `, h('b', {}, value));
  return h(
    'div',
    'k-dim k-facts',
    tag('label', data.label),
    tag('variant', data.variant),
    facts.filter(Boolean).join(' · '),
  );
}

export class Header {
  readonly element: HTMLElement;
  private readonly choices: HTMLElement[];

  constructor(
    data: KernelData,
    private readonly listings: Listing[],
    controls: Controls,
  ) {
    this.choices = listings.map((listing) =>
      tool(
        listing.title,
        `Show the graph and the registers of the ${listing.isMachine ? 'machine code' : 'PTX'} (x)`,
        () => selectListing(controls, listing),
      ),
    );
    const names = h(
      'div',
      'k-names',
      h('h1', { title: data.demangled }, data.title),
      drawFacts(data),
      h('div', 'k-chips', verdictChip(data, controls), ...findingChips(data, controls)),
      listings.length > 1 &&
        h('div', { class: 'k-choices', role: 'group', 'aria-label': 'Code' }, ...this.choices),
    );
    this.element = h(
      'header',
      'k-header',
      names,
      h('div', 'k-tiles', ...tilesOf(data, listings, controls).map(drawTile)),
    );
  }

  show({ listing }: Focus): void {
    this.choices.forEach((choice, at) => (choice.ariaPressed = String(this.listings[at] === listing)));
  }
}
