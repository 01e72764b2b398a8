// Some browsers print a closed fold as closed, whatever the style sheet says.
addEventListener("beforeprint", () => {
  const closed = document.querySelectorAll("main details:not([open], .recipe)");
  closed.forEach((fold) => (fold.open = true));
  addEventListener("afterprint", () => closed.forEach((fold) => (fold.open = false)), { once: true });
  document.querySelectorAll(".scroll table, .equation > svg").forEach(fitToPaper);
});

// Paper cannot scroll, so what is wider than the page is scaled to it.
function fitToPaper(block) {
  const PAGE = 48; // rem
  block.style.width = "min-content";
  const width = block.scrollWidth / parseFloat(getComputedStyle(document.documentElement).fontSize);
  block.style.width = "";
  block.style.setProperty("--fit", Math.min(1, (block.closest(".pair") ? PAGE / 2 - 1 : PAGE) / width));
}
