// Finds out why a filter matches nothing, by trying its parts one at a time.
import type { Condition } from '../data/conditions';
import { spelled, type Filter } from '../data/filter';
import type { DataSource } from '../data/source';
import { nearest } from '../data/suggest';

export interface Explanation {
  text: string;
  /** The whole filter with that part put right. */
  remedy?: { part: string; filter: string };
}

type Part = string | Condition;

const MOST_LISTED = 12;

function filterOf(parts: Part[]): Filter {
  return {
    words: parts.filter((part) => typeof part === 'string'),
    conditions: parts.filter((part) => typeof part !== 'string'),
    doubts: [],
  };
}

/** What may have been meant: a word in another column, a piece of a text, or the estimate too. */
function alternatives({ info }: DataSource, part: Part): Condition[] {
  if (typeof part === 'string')
    return ['target', 'source', 'variant'].map((name) => ({ name, relation: ':', value: part }));
  if (part.name === 'registers') return [{ ...part, name: 'regs' }];
  if (part.name === 'label') return nearest(part.value, info.labels).map((value) => ({ ...part, value }));
  const isText = ['name', 'demangled', 'source', 'variant'].includes(part.name);
  return isText && part.relation === '=' ? [{ ...part, relation: ':' }] : [];
}

async function knownValues(source: DataSource, name: string): Promise<(string | null)[] | undefined> {
  if (name === 'label') return source.info.labels;
  if (name === 'gpu') return source.info.gpus.map(({ id }) => id);
  if (!['target', 'family', 'shape'].includes(name)) return undefined;
  const { groups, shapes } = await source.summary(filterOf([]));
  return name === 'target'
    ? groups.map((group) => group[3])
    : shapes.map((use) => use[name === 'shape' ? 1 : 0]);
}

class Inquiry {
  constructor(
    private readonly source: DataSource,
    private readonly isWanted: () => boolean,
  ) {}

  /** Each try reads every row, so none is made once the filter has changed. */
  async matches(part: Part): Promise<boolean> {
    return this.isWanted() && (await this.source.functions(filterOf([part]), 'id', 0, 1)).total > 0;
  }

  async first<Each extends Part>(parts: Each[], matches: boolean): Promise<Each | undefined> {
    for (const part of parts) if ((await this.matches(part)) === matches) return part;
  }

  async describe(part: Part): Promise<string> {
    if (typeof part === 'string') return `No name holds “${part}”.`;
    const { name } = part;
    if (name === 'verify' && !this.source.info.verified)
      return 'No kernel here was verified. That needs --verify.';
    const metric = this.source.info.metrics.find((each) => each.name === name);
    const isKnown: Condition = metric?.choices
      ? { name, relation: ':', value: '' }
      : { name, relation: '>=', value: '0' };
    if (metric && !(await this.matches(isKnown)))
      return `${name} is not known for any function here. It needs ${metric.needs}.`;
    const values = this.isWanted() ? await knownValues(this.source, name) : undefined;
    const all = [...new Set(values)].filter(Boolean).sort();
    const listed = all.slice(0, MOST_LISTED).join(', ') + (all.length > MOST_LISTED ? ' and more' : '');
    const isList = all.length > 0 && part.value.includes(',') && name !== 'target';
    const advice = `${isList ? ` ${name} takes one value, and no list.` : ''}${listed && ` Here, ${name} is one of ${listed}.`}`;
    return `None has ${spelled(filterOf([part]))}.${advice}`;
  }
}

export async function explainNoMatch(
  source: DataSource,
  filter: Filter,
  isWanted: () => boolean,
): Promise<Explanation> {
  const inquiry = new Inquiry(source, isWanted);
  const doubts = new Map(filter.doubts);
  const parts = [...filter.conditions, ...filter.words];
  const suspects = [...new Set([...doubts.keys(), ...parts])];
  const culprit = suspects.length === 1 ? suspects[0] : await inquiry.first(suspects, false);
  if (culprit === undefined) return { text: 'Each part matches some functions, but none matches them all.' };
  if (typeof culprit === 'string' && doubts.has(culprit))
    return { text: `No name holds “${culprit}”. ${doubts.get(culprit)}` };
  const text = await inquiry.describe(culprit);
  const meant = await inquiry.first(alternatives(source, culprit), true);
  const mended = meant && filterOf(parts.map((part) => (part === culprit ? meant : part)));
  return { text, remedy: mended && { part: spelled(filterOf([meant])), filter: spelled(mended) } };
}
