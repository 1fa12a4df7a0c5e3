import react from '@vitejs/plugin-react';
import { writeFileSync } from 'node:fs';
import { defineConfig, type Plugin } from 'vite';

/** Notes what is in each script, for the check of budget.json. */
const noteChunks: Plugin = {
  name: 'note-chunks',
  writeBundle(_, bundle) {
    const packageOf = (id: string) => /.*node_modules\/((@[^/]+\/)?[^/]+)/.exec(id)?.[1] ?? [];
    const chunks = Object.values(bundle)
      .filter((file) => file.type === 'chunk')
      .map(({ fileName, isEntry, imports, moduleIds }) => [
        fileName,
        { isEntry, imports, packages: [...new Set(moduleIds.flatMap(packageOf))] },
      ]);
    writeFileSync('../build/web-chunks.json', JSON.stringify(Object.fromEntries(chunks)));
  },
};

export default defineConfig({
  plugins: [react(), noteChunks],
  build: {
    outDir: '../build/web',
    emptyOutDir: true,
    target: 'es2022',
    // The content security policy allows no data: addresses.
    assetsInlineLimit: 0,
    rollupOptions: {
      input: { index: 'index.html', sw: 'worker/sw.ts' },
      output: {
        // A service worker is known by its address.
        entryFileNames: ({ name }) => (name === 'sw' ? 'sw.js' : 'assets/[name]-[hash].js'),
        // React stays in browsers' caches when Covey is updated.
        manualChunks: { react: ['react', 'react-dom/client'] },
      },
    },
  },
});
