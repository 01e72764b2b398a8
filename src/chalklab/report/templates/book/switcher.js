// The controls only choose among frames that the pipeline drew.
for (const switcher of document.querySelectorAll(".switcher")) {
  const frames = switcher.querySelectorAll(".frame");
  const show = () => {
    let position = 0;
    for (const control of switcher.querySelectorAll(".control")) {
      const options = JSON.parse(control.dataset.options);
      const input = control.querySelector("[type=range], :checked");
      position = position * options.length + Number(input.value);
      if (input.type === "range") {
        control.querySelector("output").textContent = options[input.value];
        input.setAttribute("aria-valuetext", options[input.value]);
      }
    }
    frames.forEach((frame, each) => (frame.hidden = each !== position));
  };
  switcher.addEventListener("input", show);
  show();
}
