// What the browser remembers of a reader's preferences.

/** A sandboxed page, as CI systems serve their artifacts, may have no storage. */
export function withStorage<Result>(use: (storage: Storage) => Result): Result | undefined {
  try {
    return use(localStorage);
  } catch {
    return undefined;
  }
}
