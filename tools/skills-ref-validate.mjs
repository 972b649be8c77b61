// @ts-check
// Validates every skill folder under a root with skills-ref as a library, for bench/speed.
import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { validate } from "skills-ref";

/** @type {string} */
const root = process.argv[2];
for (const folder of await readdir(root)) {
  /** @type {string[]} */
  const errors = await validate(join(root, folder));
  for (const error of errors) console.log(`${folder}: ${error}`);
}
