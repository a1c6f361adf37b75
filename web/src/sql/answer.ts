// The rows that a query gave, with each value as the command line prints it.
import { equals } from '../data/filter';
import type { Answer, AnswerRow } from '../data/source';
import { urlOf } from '../shell/view';
import { h, type Child } from '../ui/dom';
import { textWidth } from '../ui/format';
import { CELL_PADDING, Grid, HEADING_FONT, type GridColumn } from '../ui/grid';

const CELL_FONT = '12px var(--font-mono)';
const MOST_CHARACTERS = 56;
/** What a row may say of its function. Its figures are no guide, since they may be sums. */
const IDENTIFYING = ['name', 'demangled', 'target', 'source', 'label', 'variant'];

/** Undefined for NULL. */
export function textAt(row: AnswerRow, column: number): string | undefined {
  return row[column + 1]?.toString();
}

/** Gives the URL of the function that a row is about. Where several fit the row, the URL lists them. */
function linker(sql: string, columns: string[]): (row: AnswerRow) => string {
  // The view `modules` has an id too.
  const names = /\bmodules\b/i.test(sql) ? IDENTIFYING : ['id', ...IDENTIFYING];
  const idColumn = ['link_id', 'function_id'].find((name) => columns.includes(name));
  return (row) => {
    const id = row[0] ?? (idColumn && textAt(row, columns.indexOf(idColumn)));
    if (id) return urlOf(`kernel/${id}`);
    const tokens = names.flatMap((name) => {
      const text = columns.includes(name) && textAt(row, columns.indexOf(name));
      return text ? [equals(name, text)] : [];
    });
    return urlOf('kernel', { only: tokens.join(' ') });
  };
}

function linkedColumns(sql: string, columns: string[]): string[] {
  const namesFunctions = /\bFROM\s+functions\b|\bJOIN\s+functions\b/i.test(sql);
  return ['function_id', columns.includes('demangled') || !namesFunctions ? 'demangled' : 'name'];
}

/** A number is never cut. A path is cut at its start, since its end tells the most. */
function columnOf({ columns, rows }: Answer, at: number, link?: (row: AnswerRow) => string) {
  const isNumeric = rows.every((row) => typeof row[at + 1] !== 'string');
  const longest = rows.reduce((most, row) => Math.max(most, (textAt(row, at) ?? 'NULL').length), 0);
  const isPath = /^(source|path|library|place)$|_file$/.test(columns[at]);
  const characters = Math.min(longest, isPath ? MOST_CHARACTERS / 2 : MOST_CHARACTERS);
  const width = Math.max(textWidth(columns[at], HEADING_FONT), textWidth('0'.repeat(characters), CELL_FONT));
  function cell(row: AnswerRow): Child {
    const text = textAt(row, at);
    if (text === undefined) return h('span', 'ui-faint', 'NULL');
    if (link) return h('a', { href: link(row), title: text }, text);
    return h('span', { class: isPath && 'ui-path', title: text }, h('bdi', {}, text));
  }
  const column: GridColumn<AnswerRow> = {
    heading: columns[at],
    width: Math.min(width, 480) + CELL_PADDING,
    isNumeric,
    cell,
  };
  return { column, isCut: !isPath && longest > characters };
}

export function answerGrid(sql: string, answer: Answer): HTMLElement {
  const { columns, rows } = answer;
  const [link, linked] = [linker(sql, columns), linkedColumns(sql, columns)];
  const made = columns.map((name, at) => columnOf(answer, at, linked.includes(name) ? link : undefined));
  // Long texts share the room that is left, and a blank column takes it if there are none.
  const shown = made.map(({ column, isCut }) => (isCut ? { ...column, width: 220, grows: true } : column));
  if (!made.some(({ isCut }) => isCut))
    shown.push({ heading: null, width: 0, grows: true, cell: () => null });
  const grid = new Grid<AnswerRow>('Answer');
  grid.setColumns(shown);
  grid.setRows({ total: rows.length, at: (index) => rows[index] });
  return grid.element;
}
