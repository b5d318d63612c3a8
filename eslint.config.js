import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["dist", "target"] },
  js.configs.recommended,
  // Tests and benchmarks run in Node and send functions to the page.
  { languageOptions: { globals: { ...globals.browser, ...globals.node } } },
  // One binding a statement.
  {
    rules: {
      "one-var": ["error", "never"],
      "no-multi-assign": "error",
      "no-restricted-syntax": [
        "error",
        "VariableDeclarator[id.type='ArrayPattern'][init.type='ArrayExpression']",
        "AssignmentExpression[left.type='ArrayPattern'][right.type='ArrayExpression']",
      ],
    },
  },
];
