import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["**/.gitea", "**/.meilisearch", "**/.node", "**/.venv"] },
  js.configs.recommended,
  { files: ["tests/**"], languageOptions: { globals: globals.node } },
  { files: ["daemon/web/page/**"], languageOptions: { globals: globals.browser } },
];
