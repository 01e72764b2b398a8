// A control only chooses among frames that the pipeline drew.
const optionsOf = (switcher) => JSON.parse(switcher.querySelector(".control").dataset.options);

function showFrame(switcher, frame) {
  const option = optionsOf(switcher)[frame];
  switcher.querySelectorAll(".control input").forEach((input, at) => {
    if (input.type === "radio") return (input.checked = at === frame);
    input.value = frame;
    input.setAttribute("aria-valuetext", option);
    switcher.querySelector(".control output").textContent = option;
  });
  for (const part of switcher.querySelectorAll("[data-frame]")) part.hidden = Number(part.dataset.frame) !== frame;
}

addEventListener("input", ({ target }) => {
  if (target.matches(".switcher .control input")) showFrame(target.closest(".switcher"), Number(target.value));
});
