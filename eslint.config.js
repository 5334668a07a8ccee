import js from "@eslint/js";
import globals from "globals";

export default [
  // Only our own scripts: not the vendored ones, nor those inside Python environments.
  { ignores: ["*", "!frontend", "**/vendor"] },
  js.configs.recommended,
  {
    languageOptions: { ecmaVersion: 2022, globals: { ...globals.browser, tus: "readonly" } },
    rules: {
      "array-callback-return": "error",
      eqeqeq: "error",
      "no-eval": "error",
      "no-implied-eval": "error",
      "no-restricted-properties": [
        "error",
        ...["innerHTML", "insertAdjacentHTML"].map((property) => ({ property, message: "Set text, or build elements." })),
      ],
      "no-template-curly-in-string": "error",
      "no-var": "error",
      "prefer-const": "error",
    },
  },
];
