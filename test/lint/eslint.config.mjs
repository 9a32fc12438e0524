import js from "@eslint/js";
import globals from "globals";

const readonly = (...names) => Object.fromEntries(names.map(name => [name, "readonly"]));

export default [
  js.configs.recommended,
  {
    // Parts of one function, which see what the shared part and the others define.
    files: ["runtimes/javascript/prelude/*.js"],
    languageOptions: {
      sourceType: "script",
      globals: readonly("natives", "expose", "iterableByEntries", "URL", "URLSearchParams", "TextEncoder", "TextDecoder"),
    },
    rules: {
      "no-redeclare": ["error", {builtinGlobals: false}],
      "no-unused-vars": ["error", {varsIgnorePattern: "^(expose|iterableByEntries)$"}],
    },
  },
  {
    // Petri scripts, which are bodies of functions.
    files: ["docs/examples/**/*.js", "test/workloads/**/*.js"],
    languageOptions: {sourceType: "commonjs"},
    rules: {"no-undef": "off"},
  },
  {files: ["dispatcher/**/*.js"], languageOptions: {globals: globals.browser}},
  {files: ["test/**/*.{js,mjs,cjs}"], languageOptions: {globals: globals.node}},
];
