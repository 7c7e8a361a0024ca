/**
 * A connection that can load extensions: a `DatabaseSync` from `node:sqlite`, opened with
 * `allowExtension`, or better-sqlite3's `Database`.
 */
export interface Connection {
  loadExtension(path: string): unknown;
}

/** Adds the diff_ tables and functions to `db`. */
export function load(db: Connection): void;

/** The absolute path of the extension, for other ways of loading it. */
export function loadablePath(): string;
