import { defineConfig, type Plugin } from 'vite';

/** A host gets one HTML text, so the script goes inside it. */
const singleFile: Plugin = {
  name: 'single-file',
  transformIndexHtml: {
    order: 'post',
    handler(html, { chunk }) {
      const code = chunk?.code.replaceAll('</script', '<\\/script');
      return code
        ? html.replace(/<script.*?<\/script>/, () => `<script type="module">${code}</script>`)
        : html;
    },
  },
};

export default defineConfig({
  plugins: [singleFile],
  build: { modulePreload: false, rolldownOptions: { output: { codeSplitting: false } } },
});
