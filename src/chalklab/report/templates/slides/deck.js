// reveal.js presents the slides. This file tells it of fragments and frames, and adds the topics.
const MAIN_WINDOW = !new URLSearchParams(location.search).has("receiver");
const topics = document.getElementById("topics");

// Each frame of a control after its first is an empty fragment, so that the clicker, the address
// and the presenter's view all know of it.
function markFragments(slide) {
  const parts = [...slide.querySelectorAll("[data-step]")];
  const steps = [...new Set(parts.map((part) => Number(part.dataset.step)))].sort((a, b) => a - b);
  let index = 0;
  for (const step of steps) {
    const together = parts.filter((part) => Number(part.dataset.step) === step);
    if (step > (slide.matches(".continued") ? steps[0] : 0)) {
      for (const part of together) part.classList.add("fragment"), (part.dataset.fragmentIndex = index);
      index++;
    }
    for (const { parentNode: switcher } of together.filter((part) => part.matches(".switcher > .stage"))) {
      switcher.dataset.first = index - 1;
      for (let frame = 1; frame < optionsOf(switcher).length; frame++) {
        switcher.appendChild(element("fragment frame-step")).dataset.fragmentIndex = index++;
      }
    }
  }
}

function followReveal() {
  for (const switcher of Reveal.getCurrentSlide().querySelectorAll(".content .switcher")) {
    showFrame(switcher, switcher.querySelectorAll(".frame-step.visible").length);
  }
  // reveal.js itself would write the address up to a second later, which a reload can miss.
  if (MAIN_WINDOW) history.replaceState(null, "", `#${Reveal.getSlidePath()}`);
}

// `#12` is the twelfth slide, counting subslides.
function followNumber() {
  if (/^#\d+$/.test(location.hash)) location.replace(`#/slide-${location.hash.slice(1)}`);
}

// The left and right arrows pass over a control's frames, but over no other fragment.
function arrow(move, sideways, ahead) {
  return ({ altKey }) => {
    if (Reveal.isOverview()) return Reveal[sideways]();
    const waiting = Reveal.getCurrentSlide().querySelector(`.fragment${ahead}:not(.frame-step)`);
    Reveal[move]({ skipFragments: altKey || !waiting });
  };
}

function listTopics(slides) {
  slides.forEach((slide, at) => {
    if (!slide.dataset.topic) return;
    const link = Object.assign(document.createElement("a"), { href: `#/${slide.id}` });
    link.append(Object.assign(element("number"), { textContent: at + 1 }), copyOf(slide.querySelector("h2 .title")));
    const item = Object.assign(document.createElement("li"), { className: `level-${slide.dataset.topic}` });
    topics.querySelector("ol").appendChild(item).append(link);
  });
  topics.addEventListener("click", (event) => (event.target === topics || event.target.closest("a")) && topics.close());
}

function openTopics() {
  topics.showModal();
  const passed = (link) => link.firstChild.textContent <= Reveal.getSlides().indexOf(Reveal.getCurrentSlide()) + 1;
  [...topics.querySelectorAll("ol a")].findLast(passed)?.focus();
}

function onKey(event) {
  const field = event.target.closest?.(".slide :is(input, textarea, select, [contenteditable])");
  // A field keeps the keys that it has a use for, but never the clicker's.
  if (field && /^(Page|Escape)/.test(event.key)) field.blur();
  if (field && event.key === "Escape") event.stopPropagation();
  const isFree = !field && !topics.open && !event.ctrlKey && !event.metaKey && !event.altKey;
  if (isFree && /^\d$/.test(event.key)) Reveal.toggleJumpToSlide(true);
}

// Printing gives a page for each slide, and one more for each further frame that the handout has.
function layOutPaper() {
  const printed = (switcher) => [...switcher.querySelectorAll(".frame.printed")].map((frame) => Number(frame.dataset.frame));
  const pages = Reveal.getSlides().flatMap((slide) => {
    const count = Math.max(1, ...[...slide.querySelectorAll(".content .switcher")].map((each) => printed(each).length));
    return Array.from({ length: count }, (_, page) => {
      const copy = Object.assign(element(slide.className), { innerHTML: slide.innerHTML });
      copy.querySelectorAll("input").forEach((input) => input.removeAttribute("name"));
      copy.querySelectorAll(".switcher").forEach((each) => showFrame(each, printed(each)[page] ?? printed(each).at(-1)));
      return copy;
    });
  });
  document.getElementById("paper").replaceChildren(...pages);
}

addEventListener("load", async () => {
  const source = document.getElementById("source");
  const deck = document.querySelector(".slides");
  await Promise.allSettled([...document.fonts].map((font) => font.load()));
  const sections = [...source.children];
  sections.forEach(prepare);
  source.replaceChildren();
  const columns = [];
  for (const section of sections) {
    const made = paginate(section, source);
    if (section.matches(".subslide") && columns.length) columns.at(-1).push(...made);
    else columns.push(made);
  }
  source.remove();
  const slides = columns.flat();
  slides.forEach((slide, at) => {
    slide.id = `slide-${at + 1}`;
    slide.querySelector("footer .number").textContent = `${at + 1} / ${slides.length}`;
    slide.querySelector("aside.notes")?.append(document.getElementById("notes-style").content.cloneNode(true));
    markFragments(slide);
  });
  for (const column of columns) {
    (column.length > 1 ? deck.appendChild(document.createElement("section")) : deck).append(...column);
  }
  for (const link of deck.querySelectorAll("a[href^='#']")) {
    const anchor = link.getAttribute("href"); // a formula's link is SVG, and has no `hash`
    const target = document.getElementById(decodeURIComponent(anchor.slice(1)));
    if (!target || target.closest("aside.notes")) link.setAttribute("href", `index.html${anchor}`); // such as the claims
  }
  listTopics(slides);

  followNumber();
  await Reveal.initialize({
    width: 1280, height: 720, margin: 0, minScale: 0.05, maxScale: 20, center: false,
    controls: false, progress: false, help: false, transition: "none", scrollActivationWidth: null,
    navigationMode: "linear", slideNumber: "c/t", showSlideNumber: "speaker", mobileViewDistance: 3,
    keyboardCondition: () => !topics.open,
    keyboard: {
      37: arrow("prev", "left", ".visible"),
      39: arrow("next", "right", ":not(.visible)"),
      35: () => (location.hash = `/${slides.at(-1).id}`), // End
      84: openTopics, // T
      116: () => Reveal.triggerKey(70), // F5, a clicker's start button, acts as F
    },
    plugins: [RevealNotes],
  });
  for (const type of ["slidechanged", "fragmentshown", "fragmenthidden"]) Reveal.on(type, followReveal);
  followReveal();
  addEventListener("hashchange", followNumber);
  addEventListener("keydown", onKey, true);
  addEventListener("beforeprint", layOutPaper);
  addEventListener("afterprint", () => document.getElementById("paper").replaceChildren());
  deck.addEventListener("input", ({ target }) => {
    const switcher = target.closest(".switcher");
    if (switcher) Reveal.navigateFragment(Number(switcher.dataset.first) + Number(target.value));
  });
  deck.addEventListener("click", (event) => {
    ({ prev: Reveal.prev, next: Reveal.next, topics: openTopics })[event.target.dataset.action]?.();
    // After the mouse, the keys go back to moving slides.
    if (event.detail && event.target.closest("footer, .switcher")) setTimeout(() => topics.open || document.activeElement.blur());
  });
  // A lecture's own widget may grow as it is used, and a hint as it is opened.
  for (const type of ["input", "click"]) {
    deck.addEventListener(type, (event) => event.target.closest(".widget") && shrink(event.target.closest(".content")));
  }
  deck.addEventListener("toggle", ({ target }) => target.closest(".content") && shrink(target.closest(".content")), true);
  deck.dataset.ready = "";
});
