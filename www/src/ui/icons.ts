// Line icons on a 16 by 16 grid.

const PATHS = {
  add: "M8 3v10M3 8h10",
  busy: "M8 2a6 6 0 1 1-6 6",
  changes: "M8 2.5v6M5 5.5h6M5 12.5h6",
  chevron: "m4.5 6.5 3.5 3.5 3.5-3.5",
  close: "m4 4 8 8M12 4l-8 8",
  compare: "M2 3h12v10H2zM8 3v10",
  delete: "M3 4.5h10M6.5 4.5v-2h3v2M4.5 4.5l.5 9h6l.5-9",
  download: "M8 2.5v8M5 7.5l3 3 3-3M3 13.5h10",
  edit: "m3 13 .6-3L11 2.6 13.4 5 6 12.4zM9.5 4.1l2.4 2.4",
  error: "M8 2a6 6 0 1 0 0 12A6 6 0 0 0 8 2zM6 6l4 4M10 6l-4 4",
  examples: "M8 4.5C6.5 3 4 3 2 3.3v9C4 12 6.5 12 8 13.5 9.5 12 12 12 14 12.3v-9C12 3 9.5 3 8 4.5zM8 4.5v9",
  eye: "M1.5 8C3 5 5.3 3.7 8 3.7S13 5 14.5 8C13 11 10.7 12.3 8 12.3S3 11 1.5 8zM8 6.2a1.8 1.8 0 1 0 0 3.6 1.8 1.8 0 0 0 0-3.6z",
  file: "M4 2h5l3.5 3.5V14H4zM9 2v3.5h3.5",
  fit: "M2.5 6V2.5H6M10 2.5h3.5V6M13.5 10v3.5H10M6 13.5H2.5V10",
  folder: "M2 3.5h4.2L7.7 5H14v7.5H2z",
  graph: "M2 6h4v4H2zM10 2h4v4h-4zM10 10h4v4h-4zM6 8h2M10 4H8v8h2",
  key: "M5.5 7.5a3 3 0 1 0 0 6 3 3 0 0 0 0-6zM7.7 8.3 13.5 2.5M11.5 4.5l2 2",
  layers: "M8 2.5 2 6l6 3.5L14 6zM2 9.5 8 13l6-3.5",
  link: "m6.2 9.8 3.6-3.6M7 4.5l1.2-1.2a3.18 3.18 0 0 1 4.5 4.5L11.5 9M9 11.5l-1.2 1.2a3.18 3.18 0 0 1-4.5-4.5L4.5 7",
  lock: "M3.5 7h9v6.5h-9zM5.5 7V5a2.5 2.5 0 0 1 5 0v2",
  ok: "m3 8.5 3.2 3L13 4.5",
  output: "M3 4h10M3 8h10M3 12h6",
  pause: "M6 4v8M10 4v8",
  search: "M7 2.5a4.5 4.5 0 1 0 0 9 4.5 4.5 0 0 0 0-9zM10.3 10.3l3.2 3.2",
  subtract: "M3 8h10",
  theme: "M13.5 9.5A5.7 5.7 0 0 1 6.5 2.5a5.8 5.8 0 1 0 7 7z",
  unlock: "M3.5 7h9v6.5h-9zM5.5 7V5a2.5 2.5 0 0 1 4.9-.8",
  warning: "M8 2.2 14.3 13.3H1.7zM8 6.5v3M8 11.4v.1",
};

export type IconName = keyof typeof PATHS;

export function svg<Tag extends keyof SVGElementTagNameMap>(
  tag: Tag,
  attributes: Record<string, string>,
  ...children: Node[]
) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

export function icon(name: IconName): SVGSVGElement {
  return svg(
    "svg",
    { class: `glyph glyph-${name}`, viewBox: "0 0 16 16", "aria-hidden": "true" },
    svg("path", { d: PATHS[name] }),
  );
}
