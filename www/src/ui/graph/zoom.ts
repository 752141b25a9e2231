// A window on a large picture, which zooms, fits and pans.

import { button, h } from "../dom.ts";

const [SMALLEST, LARGEST, STEP] = [0.05, 2, 1.3];

export interface Size {
  width: number;
  height: number;
}

export class Zoom {
  readonly window = h("div", { class: "scroll dotted", tabindex: 0 });
  /** It takes the scaled picture's room, since a transform takes none. */
  readonly frame: HTMLElement;
  readonly controls = [
    button("Zoom out", () => this.#scaleTo(this.#scale / STEP), { icon: "subtract", kind: "icon" }),
    button("Zoom in", () => this.#scaleTo(this.#scale * STEP), { icon: "add", kind: "icon" }),
    button("Fit the graph", () => this.fit(), { icon: "fit", kind: "icon" }),
  ];
  readonly #picture: HTMLElement;
  #size: Size = { width: 0, height: 0 };
  #scale = 1;

  constructor(picture: HTMLElement) {
    this.#picture = picture;
    this.frame = h("div", { class: "frame" }, picture);
    const zoom = (event: WheelEvent) => {
      // A pinch on a touchpad arrives like this too.
      if (!event.ctrlKey && !event.metaKey) return;
      event.preventDefault();
      this.#scaleTo(this.#scale * Math.exp(-event.deltaY / 300));
    };
    this.window.addEventListener("wheel", zoom, { passive: false });
    this.window.addEventListener("mousemove", ({ buttons, movementX, movementY }) => {
      if (buttons === 1) this.window.scrollBy(-movementX, -movementY);
    });
  }

  /** The scale at which all of a picture is in sight. */
  fitting({ width, height }: Size): number {
    return Math.min(1, (this.window.offsetWidth - 2) / width, (this.window.offsetHeight - 2) / height);
  }

  fit(size = this.#size): void {
    this.#size = size;
    this.#scaleTo(this.fitting(size));
  }

  /** What is in the middle of the window stays there. */
  #scaleTo(wanted: number): void {
    const scale = Math.min(LARGEST, Math.max(SMALLEST, wanted));
    const { scrollLeft, scrollTop, scrollWidth, scrollHeight, clientWidth, clientHeight } = this.window;
    this.#scale = scale;
    this.#picture.style.scale = String(scale);
    this.frame.style.width = `${this.#size.width * scale}px`;
    this.frame.style.height = `${this.#size.height * scale}px`;
    this.window.scrollTo(
      ((scrollLeft + clientWidth / 2) / scrollWidth) * this.window.scrollWidth - clientWidth / 2,
      ((scrollTop + clientHeight / 2) / scrollHeight) * this.window.scrollHeight - clientHeight / 2,
    );
  }
}
