// The contents stay within reach, say where the reader is, and close after a choice.
const contents = document.getElementById("contents");
contents.addEventListener("click", (event) => {
  if (event.target.closest("a")) contents.open = false;
});
addEventListener("scroll", () => {
  const passed = (link) => document.getElementById(link.hash.slice(1)).getBoundingClientRect().top < innerHeight / 3;
  document.getElementById("whereabouts").textContent = [...contents.querySelectorAll("a")].findLast(passed)?.textContent ?? "";
});
