// The contents stay within reach, say where the reader is, and close after a choice.
const contents = document.getElementById("contents");
contents.addEventListener("click", (event) => {
  if (event.target.closest("a")) contents.open = false;
});
addEventListener("scroll", () => {
  const passed = (link) => document.getElementById(decodeURIComponent(link.hash.slice(1))).getBoundingClientRect().top < innerHeight / 3;
  document.getElementById("current-topic").textContent = [...contents.querySelectorAll("a")].findLast(passed)?.textContent ?? "";
});

// On a phone a claim is a card, whose values need their columns' titles.
for (const cell of document.querySelectorAll("#claims td")) cell.dataset.title = cell.closest("table").rows[0].cells[cell.cellIndex].textContent;
