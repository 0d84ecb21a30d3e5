const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);

const LAYOUT = {
  font: { family: "system-ui, sans-serif", size: 13, color: "#222" },
  hoverlabel: { bgcolor: "white", font: { color: "#222" }, namelength: -1 },
};
const PAPER_WIDTH = 700; // pixels between the margins of A4

/** Call draw(width) now, when the page's width changes, and around printing. */
async function keepFitted(element, draw) {
  let width = element.clientWidth;
  await draw(width);
  addEventListener("resize", () => {
    // A phone also reports a resize when its address bar slides away.
    if (width !== element.clientWidth) draw((width = element.clientWidth));
  });
  addEventListener("beforeprint", () => draw(PAPER_WIDTH));
  addEventListener("afterprint", () => draw(width));
}
