// Moving through the slides. The address holds the slide's number, so a reload keeps the place.
let current = 0;

function show(position) {
  current = Math.max(0, Math.min(position, deck.children.length - 1));
  deck.querySelector(".current")?.classList.remove("current");
  deck.children[current].classList.add("current");
  document.body.classList.remove("blanked");
  history.replaceState(null, "", `#${current + 1}`);
}

function followAddress() {
  const name = decodeURIComponent(location.hash.slice(1));
  const named = [...deck.children].indexOf(document.getElementById(name)?.closest(".slide"));
  show(named >= 0 ? named : /^\d+$/.test(name) ? name - 1 : current);
}

// Sets the slide's control to `choose(its frame, its last frame)`, if there is such a frame.
function turn(choose) {
  const control = deck.children[current].querySelector(".switcher .control");
  if (!control) return false;
  const input = control.querySelector("[type=range], :checked");
  const last = JSON.parse(control.dataset.options).length - 1;
  const frame = choose(Number(input.value), last);
  if (frame < 0 || frame > last) return false;
  if (input.type === "range") input.value = frame;
  else control.querySelectorAll("input")[frame].checked = true;
  input.dispatchEvent(new Event("input", { bubbles: true }));
  return true;
}

// A clicker has two buttons, so they go through a control's frames on the way.
function step(by) {
  if (turn((frame) => frame + by) || !deck.children[current + by]) return;
  show(current + by);
  turn((_, last) => (by > 0 ? 0 : last));
}

const blank = () => document.body.classList.toggle("blanked");
const fullScreen = () => (document.fullscreenElement ? document.exitFullscreen() : document.documentElement.requestFullscreen());
const KEYS = {
  ArrowRight: () => show(current + 1),
  ArrowLeft: () => show(current - 1),
  ArrowDown: () => turn((frame) => frame + 1),
  ArrowUp: () => turn((frame) => frame - 1),
  PageDown: () => step(1),
  PageUp: () => step(-1),
  " ": (event) => step(event.shiftKey ? -1 : 1),
  Home: () => show(0),
  End: () => show(Infinity),
  b: blank,
  ".": blank,
  f: fullScreen,
  F5: fullScreen, // a clicker's start button
};

function onKey(event) {
  if (event.key === "Escape") document.activeElement.blur();
  const action = KEYS[event.key] ?? KEYS[event.key.toLowerCase()];
  if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
  // A field keeps the keys that it has a use for, but never the clicker's.
  const isChoice = event.target.matches("[type=range], [type=radio]");
  const isField = !isChoice && event.target.matches("input, textarea, select, [contenteditable]");
  const isTaken = isChoice ? /^(Arrow|Home|End)/.test(event.key) : isField || (event.key === " " && event.target.matches("button"));
  if (isTaken && !event.key.startsWith("Page")) return;
  event.preventDefault();
  action(event);
}

addEventListener("load", async () => {
  const source = document.getElementById("source");
  await Promise.allSettled([...document.fonts].map((font) => font.load()));
  source.querySelectorAll("figure:not(.widget figure)").forEach(arrange);
  source.remove();
  [...source.children].forEach(paginate);
  deck.querySelectorAll("footer .number").forEach((each, at) => (each.textContent = `${at + 1} / ${deck.children.length}`));
  for (const link of deck.querySelectorAll("a[href^='#']")) {
    if (!document.getElementById(link.hash.slice(1))) link.href = `index.html${link.hash}`; // such as the claims
  }

  const scale = () => (deck.style.transform = `scale(${Math.min(innerWidth / 1280, innerHeight / 720)})`);
  addEventListener("resize", scale);
  addEventListener("hashchange", followAddress);
  addEventListener("keydown", onKey);
  deck.addEventListener("click", (event) => {
    const { by } = event.target.dataset;
    if (by) step(Number(by));
    // After the mouse, the arrow keys go back to moving slides.
    if (event.detail && event.target.closest("footer, .switcher")) setTimeout(() => document.activeElement.blur());
  });
  // A lecture's own widget may grow as it is used.
  for (const type of ["input", "click"]) {
    deck.addEventListener(type, (event) => event.target.closest(".widget") && shrink(event.target.closest(".content")));
  }
  scale();
  followAddress();
  deck.dataset.ready = "";
});
