// Uses the page as a person would, and leaves what it saw in the title.
const seen = {};
const type = (input, text) => input && (input.value = text, input.dispatchEvent(new Event("input")));
const shownNames = () => [...document.querySelectorAll("#kernels tbody tr:not([hidden])")].map((row) => row.cells[0].textContent);
const rects = () => [...document.querySelectorAll("#lanes rect[data-span]")];

if (document.querySelector("#kernels")) {
  seen.all = shownNames();
  type(document.querySelector("#kernels input"), "GEMM");
  seen.found = shownNames();
  document.querySelector("#kernels th").click();
  seen.sorted = shownNames();
}
if (document.querySelector("#lanes")) {
  seen.spans = rects().length;
  for (let i = 0; i < 3; i++) document.querySelector("[data-zoom='0.5']").click();
  seen.zoomed = rects().length;
  document.querySelector("[data-zoom='1e18']").click();
  seen.restored = rects().length;
  document.querySelector("#lanes rect.compute").dispatchEvent(new PointerEvent("pointerdown", { bubbles: true }));
  seen.detail = document.querySelector("#detail").textContent;
  seen.marked = document.querySelectorAll("#lanes rect.chosen").length;
  type(document.querySelector("#find"), "gemm");
  seen.dimmed = document.querySelectorAll("#lanes rect.dim").length;
}
seen.sections = [...document.querySelectorAll("section")].map((section) => section.id);
seen.scripts = document.scripts.length;
document.title = "SEEN" + encodeURIComponent(JSON.stringify(seen));
