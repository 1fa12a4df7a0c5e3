// Makes small documents.

import { gzipSync } from 'node:zlib';

export function pdfOf(...pages: string[]) {
  const objects = pages.map((text, i) => {
    const stream = `BT /F 12 Tf 20 50 Td (${text}) Tj ET`;
    return `${3 + 2 * i} 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 200 99]/Contents ${4 + 2 * i} 0 R
/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>>endobj
${4 + 2 * i} 0 obj<</Length ${stream.length}>>stream\n${stream}\nendstream endobj\n`;
  });
  const kids = pages.map((_, i) => `${3 + 2 * i} 0 R`).join(' ');
  return `%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj
2 0 obj<</Type/Pages/Kids[${kids}]/Count ${pages.length}>>endobj
${objects.join('')}trailer<</Root 1 0 R>>\n%%EOF\n`;
}

/** Little-endian numbers, each as [value, bytes]. */
const pack = (...fields: [number, number][]) =>
  Buffer.concat(
    fields.map(([value, size]) => {
      const bytes = Buffer.alloc(size);
      if (value) bytes.writeUIntLE(value, 0, size);
      return bytes;
    }),
  );

/** With claimedSize, it lies about how large its files are. */
export function zipOf(files: Record<string, string | Buffer>, claimedSize?: number) {
  const [bodies, directory]: Buffer[][] = [[], []];
  for (const [path, content] of Object.entries(files)) {
    const name = Buffer.from(path);
    const gzip = gzipSync(content, { level: 1 });
    const packed = gzip.subarray(10, -8);
    const size = claimedSize ?? Buffer.byteLength(content);
    const checksum = gzip.readUInt32LE(gzip.length - 8);
    const head = Buffer.concat([
      pack([20, 2], [0, 2], [8, 2], [0, 4], [checksum, 4]),
      pack([packed.length, 4], [size, 4], [name.length, 2], [0, 2]),
    ]);
    const offset = Buffer.concat(bodies).length;
    directory.push(pack([0x02014b50, 4], [20, 2]), head, pack([0, 10], [offset, 4]), name);
    bodies.push(pack([0x04034b50, 4]), head, name, packed);
  }
  const [body, index] = [Buffer.concat(bodies), Buffer.concat(directory)];
  const count = Object.keys(files).length;
  const end = pack([0x06054b50, 4], [0, 4], [count, 2], [count, 2], [index.length, 4]);
  return Buffer.concat([body, index, end, pack([body.length, 4], [0, 2])]);
}

export const wordXml = (root: string, inside: string) =>
  `<w:${root} xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main">${inside}</w:${root}>`;
