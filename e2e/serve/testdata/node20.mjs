// Lets the conformance suite load on Node 20. It imports fs.globSync, which came
// with Node 22, for a command that is not used here.
import fs from "node:fs";
import { register } from "node:module";

const filled = `export * from "node:fs"; export { default } from "node:fs"; export const globSync = undefined;`;
const hook = `export const resolve = (name, context, next) =>
  name === "fs" && context.parentURL.includes("/conformance/")
    ? { url: ${JSON.stringify("data:text/javascript," + encodeURIComponent(filled))}, shortCircuit: true }
    : next(name, context);`;

if (!fs.globSync) register("data:text/javascript," + encodeURIComponent(hook));
