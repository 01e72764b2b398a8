// Paper cannot scroll or unfold. So folds are opened, a table that is too wide is cut between its
// columns, and what is still too wide is scaled.
const PAGE = 48; // rem
const SMALLEST = 0.8; // of a table's size

function remsOf(block) {
  block.style.width = "min-content";
  const widths = [block, ...(block.rows?.[0]?.cells ?? [])].map((each) => each.getBoundingClientRect().width);
  block.style.width = "";
  return widths.map((width) => width / parseFloat(getComputedStyle(document.documentElement).fontSize));
}

// Returns copies that each have the first column, and as many of the others as fit.
function piecesOf(table) {
  const [, first, ...others] = remsOf(table);
  const groups = [];
  let width = Infinity;
  others.forEach((column, at) => {
    if (width + column > PAGE / SMALLEST) groups.push([0]), (width = first);
    groups.at(-1).push(at + 1);
    width += column;
  });
  return groups.map((kept) => {
    const copy = table.cloneNode(true);
    for (const row of copy.rows) row.replaceChildren(...[...row.cells].filter((_, at) => kept.includes(at)));
    return copy;
  });
}

addEventListener("beforeprint", () => {
  const undo = [];
  for (const fold of document.querySelectorAll("details:not([open], .provenance)")) {
    fold.open = true;
    undo.push(() => (fold.open = false));
  }
  const wide = () => document.querySelectorAll("main :is(.scroll table, .equation > *)");
  for (const block of wide()) {
    const [width] = remsOf(block);
    if (width * SMALLEST > PAGE / 2 - 1) block.closest(".pair")?.classList.add("stacked");
    if (width * SMALLEST > PAGE && block.rows?.[0].cells[2] && !block.querySelector("[colspan], [rowspan]")) {
      const pieces = piecesOf(block);
      block.replaceWith(...pieces);
      undo.push(() => (pieces[0].before(block), pieces.forEach((piece) => piece.remove())));
    }
  }
  for (const block of wide()) {
    const room = block.closest(".pair:not(.stacked)") ? PAGE / 2 - 1 : PAGE;
    block.style.setProperty("--fit", Math.min(1, room / remsOf(block)[0]));
  }
  addEventListener("afterprint", () => undo.forEach((each) => each()), { once: true });
});
