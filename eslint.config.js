import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["dist", "target"] },
  js.configs.recommended,
  // Tests and benchmarks run in Node and send functions to the page.
  { languageOptions: { globals: { ...globals.browser, ...globals.node } } },
];
