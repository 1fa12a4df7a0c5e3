import js from '@eslint/js';
import tseslint from 'typescript-eslint';

const nodeTest = { from: 'package', package: 'node:test', name: ['describe', 'it', 'test'] };

export default tseslint.config(js.configs.recommended, tseslint.configs.recommended, {
  files: ['**/*.ts'],
  languageOptions: { parserOptions: { projectService: true } },
  rules: {
    // A check that nobody awaits cannot fail its test.
    '@typescript-eslint/no-floating-promises': ['error', { allowForKnownSafeCalls: [nodeTest] }],
    eqeqeq: 'error',
  },
});
