import react from '@vitejs/plugin-react';
import { defineConfig } from 'vite';

export default defineConfig({
  plugins: [react()],
  build: {
    outDir: '../build/web',
    emptyOutDir: true,
    target: 'es2022',
    // The content security policy allows no data: addresses.
    assetsInlineLimit: 0,
    // React stays in browsers' caches when Covey is updated.
    rollupOptions: { output: { manualChunks: { react: ['react', 'react-dom/client'] } } },
  },
});
