// What the tests of the timeline read from its page. The canvas has no elements to ask.

export function timelineIn(browser) {
  async function openTimeline(file, options) {
    await browser.open(file, options);
    await browser.run(() => document.querySelector("#viewer").scrollIntoView());
    await browser.settle();
  }

  function view() {
    return browser.run(() => {
      const { selected, time, scroll, ...rest } = tracepipe.view;
      const span = selected && { name: selected.name, rank: selected.lane.rank?.number, start: selected.start, end: selected.end };
      return { ...rest, ...time, scroll: scroll ?? 0, length: time.end - time.start, selected: span };
    });
  }

  function laneIds() {
    return browser.run(() => tracepipe.layout.strips.flatMap((strip) => strip.lane?.id ?? []));
  }

  /** The point of the window at a time in a lane's first row. With no lane, in the ruler; with no time, at its pin. */
  function pointAt(laneId, time) {
    return browser.run((laneId, time) => {
      const { layout, view } = tracepipe;
      const canvas = document.querySelector("canvas").getBoundingClientRect();
      const share = (time - view.time.start) / (view.time.end - view.time.start);
      const x = time === null ? 10 : layout.left + share * (layout.width - layout.left);
      const top = laneId ? layout.strips.find((strip) => strip.lane?.id === laneId).top : 18;
      return { x: canvas.x + x, y: canvas.y + top + 8 };
    }, laneId, time ?? null);
  }

  /** The red, green and blue of each pixel between two times, in a band along the middle of a lane's first row. */
  async function pixelsOf(laneId, start, end, height) {
    const bytes = await browser.run((from, to, height) => {
      const canvas = document.querySelector("canvas");
      const { x, y } = canvas.getBoundingClientRect();
      return [...canvas.getContext("2d").getImageData(from.x - x, from.y - y - (height >> 1), to.x - from.x, height).data];
    }, await pointAt(laneId, start), await pointAt(laneId, end), height);
    return Array.from({ length: bytes.length / 4 }, (_, index) => bytes.slice(4 * index, 4 * index + 3));
  }

  return { openTimeline, view, laneIds, pointAt, pixelsOf };
}
