// Draws the benchmark's times as bars on a logarithmic scale.

export interface Row {
  workload: string;
  runner: string;
  milliseconds: number;
  /** Absent for a call inside a running process. */
  peakMiB?: number;
}

const LABEL_WIDTH = 190;
const DECADE_WIDTH = 110;
const LINE = 20;
const LEAST_MS = 0.3;

export function chart(rows: Row[]): string {
  const parts: string[] = [];
  let y = 0;
  rows.forEach(({ workload, runner, milliseconds }, index) => {
    const startsGroup = workload !== rows[index - 1]?.workload;
    if (startsGroup) parts.push(`<text x="8" y="${String((y += LINE * 1.5))}" font-weight="bold">${workload}</text>`);
    y += LINE;
    const width = Math.round(Math.max(2, Math.log10(milliseconds / LEAST_MS) * DECADE_WIDTH));
    parts.push(
      `<text x="20" y="${String(y)}">${runner}</text>`,
      `<rect x="${String(LABEL_WIDTH)}" y="${String(y - 12)}" width="${String(width)}" height="14" fill="${startsGroup ? "#8c959f" : "#1f6feb"}"/>`,
      `<text x="${String(LABEL_WIDTH + width + 6)}" y="${String(y)}">${milliseconds.toFixed(1)} ms</text>`,
    );
  });
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="800" height="${String(y + LINE)}" font-family="sans-serif" font-size="13">`,
    '<rect width="100%" height="100%" fill="#fff"/>',
    ...parts,
    "</svg>\n",
  ].join("\n");
}
