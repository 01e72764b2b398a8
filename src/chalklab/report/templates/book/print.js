// Some browsers print a closed fold as closed, whatever the style sheet says.
addEventListener("beforeprint", () => {
  const closed = document.querySelectorAll("main details:not([open], .recipe)");
  closed.forEach((fold) => (fold.open = true));
  addEventListener("afterprint", () => closed.forEach((fold) => (fold.open = false)), { once: true });
});
