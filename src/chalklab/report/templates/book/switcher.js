// A control only chooses among frames that the pipeline drew.
for (const switcher of document.querySelectorAll(".switcher")) {
  const control = switcher.querySelector(".control");
  const show = () => {
    const input = control.querySelector("[type=range], :checked");
    if (input.type === "range") {
      const option = JSON.parse(control.dataset.options)[input.value];
      control.querySelector("output").textContent = option;
      input.setAttribute("aria-valuetext", option);
    }
    for (const part of switcher.querySelectorAll("[data-frame]")) {
      part.hidden = part.dataset.frame !== input.value;
    }
  };
  switcher.addEventListener("input", show);
  show();
}
