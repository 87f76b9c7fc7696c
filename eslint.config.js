import js from '@eslint/js';
import globals from 'globals';

export default [
    js.configs.recommended,
    {
        // The scripts of one page are concatenated, and share their globals.
        files: ['src/*/page/*.js'],
        languageOptions: {sourceType: 'script', globals: globals.browser},
        rules: {'eqeqeq': 'error', 'prefer-const': 'error'},
    },
];
