// Filters and orders over rows in memory, with the meanings that src/server/filter.c gives them in SQL.
import { IDENTITY, typeOf, type Condition, type Filter } from './filter';
import type { Info, Value } from './source';

export type TensorUse = [id: number, family: string | null, shape: string | null];
type Test = (row: Value[]) => boolean;

export function columnsOf(info: Info): string[] {
  return [...IDENTITY, ...info.metrics.map((metric) => metric.name)];
}

export function getter(info: Info, name: string): (row: Value[]) => Value {
  if (name === 'regs') {
    const [measured, estimated] = [getter(info, 'registers'), getter(info, 'registers_estimated')];
    return (row) => measured(row) ?? estimated(row);
  }
  const at = columnsOf(info).indexOf(name);
  return (row) => row[at];
}

const RELATIONS: Record<Condition['relation'], <Type>(left: Type, right: Type) => boolean> = {
  '<': (left, right) => left < right,
  '<=': (left, right) => left <= right,
  '>': (left, right) => left > right,
  '>=': (left, right) => left >= right,
  '=': (left, right) => left === right,
  ':': (left, right) => left === right,
  '!=': (left, right) => left !== right,
};

function valueTest(info: Info, { name, relation, value }: Condition): (cell: Value) => boolean {
  const holds = RELATIONS[relation];
  const type = typeOf(info, name);
  if (type === 'text' && relation === ':') {
    const part = value.toLowerCase();
    return (cell) => cell !== null && String(cell).toLowerCase().includes(part);
  }
  if (type === 'ratio') {
    const percent = Math.round(parseFloat(value) * (value.endsWith('%') ? 1 : 100));
    return (cell) => cell !== null && holds(Math.round(Number(cell) * 100), percent);
  }
  const wanted = type === 'text' ? value : parseFloat(value);
  return (cell) => cell !== null && holds(cell, wanted);
}

function conditionTest(info: Info, tensor: TensorUse[], condition: Condition): Test {
  const isNegated = condition.relation === '!=';
  if (condition.name === 'shape' || condition.name === 'family') {
    const test = valueTest(info, isNegated ? { ...condition, relation: '=' } : condition);
    const ids = new Set<Value>(
      tensor.filter((use) => test(use[condition.name === 'shape' ? 2 : 1])).map(([id]) => id),
    );
    return ([id]) => ids.has(id) !== isNegated;
  }
  if (condition.name === 'space') {
    const [loads, stores] = ['loads', 'stores'].map((kind) => getter(info, `${condition.value}_${kind}`));
    return (row) => loads(row) !== null && Number(loads(row)) + Number(stores(row)) > 0 !== isNegated;
  }
  const [get, test] = [getter(info, condition.name), valueTest(info, condition)];
  return (row) => test(get(row));
}

export function filterTest(info: Info, tensor: TensorUse[], filter: Filter): Test {
  const tests = filter.conditions.map((condition) => conditionTest(info, tensor, condition));
  for (const value of filter.words) {
    const names = ['demangled', 'name'].map((name) =>
      conditionTest(info, tensor, { name, relation: ':', value }),
    );
    tests.push((row) => names.some((test) => test(row)));
  }
  return (row) => tests.every((test) => test(row));
}

/** What is not known comes last, in either direction. */
export function comparator(info: Info, sort: string): (left: Value[], right: Value[]) => number {
  const sign = sort.startsWith('-') ? -1 : 1;
  const get = getter(info, sort.replace(/^-/, ''));
  const breakTie = sort === '-regs' ? comparator(info, '-live_peak') : () => 0;
  return (left, right) => {
    const [a, b] = [get(left), get(right)];
    return a === b ? breakTie(left, right) : a === null ? 1 : b === null ? -1 : a < b ? -sign : sign;
  };
}
