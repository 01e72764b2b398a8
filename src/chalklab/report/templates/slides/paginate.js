// Deals each section's blocks onto slides. A block that is too large is moved, then split, and
// only then scaled down.
const SMALLEST_PICTURE = 0.8; // of its own size, beside another
const LARGEST_PICTURE = 1.8; // times its own size
const WIDEST_BESIDE = 1.9; // a picture of a wider shape has its words below it
const SMALLEST_MARKED = 0.7; // the size at which a slide that its author marked out is split after all
// A DataFrame in pieces is harder to read than a smaller one.
const smallest = (block) => (block.matches(".output:has(table)") ? SMALLEST_MARKED : 0.85);
const VISUAL = "figure.drawn, :has(figure.drawn)";
const WORDS = "p:not(:has(img)), ul, ol, h4, h5, h6, .equation";
const element = (className) => Object.assign(document.createElement("div"), { className });
const spills = (box) => box.scrollWidth > box.clientWidth + 1;
const copyOf = (node) => {
  const copy = node.cloneNode(true);
  copy.removeAttribute("id");
  return copy;
};

// A control must fit with any of its notes.
function overflows(content) {
  const now = () =>
    content.scrollHeight > content.clientHeight + 1 || [content, ...content.querySelectorAll(".pair > *, .legend, .scroll, .equation")].some(spills);
  const notes = [...content.querySelectorAll(".note[data-frame]")];
  const before = notes.map((note) => note.hidden);
  const withNote = (shown) => {
    notes.forEach((note) => (note.hidden = note.dataset.frame !== shown.dataset.frame));
    return now();
  };
  const found = now() || notes.some(withNote);
  notes.forEach((note, at) => (note.hidden = before[at]));
  return found;
}

// The heading keeps its size, unless it is itself the trouble.
function shrink(content, least = 0.05) {
  const [heading, ...blocks] = content.children;
  for (let zoom = 1; zoom > least; zoom *= 0.95) {
    blocks.forEach((block) => (block.style.zoom = zoom < 1 ? zoom : ""));
    if (heading.offsetHeight > 200) heading.style.zoom = zoom;
    if (!overflows(content)) return true;
  }
  blocks.forEach((block) => (block.style.zoom = ""));
  return false;
}

// A formula that is too wide is scaled on its own, so that it can share a slide with its text.
function narrowFormulas(block, content) {
  const formulas = block.matches(".equation") ? [block] : block.querySelectorAll(".equation");
  if (!formulas.length) return;
  content.append(block);
  for (const formula of formulas) {
    let size = parseFloat(getComputedStyle(formula).fontSize);
    while (spills(formula) && size > 4) formula.style.fontSize = `${(size *= 0.97)}px`;
  }
  block.remove();
}

// Pictures go on a stage, and the words and controls that belong to them in its legend.
function arrange(figure) {
  const [stage, legend] = [element("stage"), element("legend")];
  const frames = [...figure.querySelectorAll(":scope > :is(.frame, .picture)")];
  legend.append(...figure.querySelectorAll(".controls"));
  for (const note of figure.querySelectorAll(".note")) {
    const frame = note.closest(".frame");
    note.dataset.frame = frame.dataset.frame;
    note.hidden = frame.hidden;
    legend.append(note);
  }
  legend.append(...figure.querySelectorAll("figcaption"));
  stage.append(...frames);
  const images = [...stage.querySelectorAll("img")];
  for (const image of images) {
    const hasNoSize = image.src.startsWith("data:image/svg") && image.naturalWidth <= 300;
    if (!hasNoSize) image.style.maxWidth = `${LARGEST_PICTURE * image.naturalWidth}px`;
  }
  const heights = images.map((each) => each.naturalHeight * Math.min(SMALLEST_PICTURE, 570 / each.naturalWidth));
  stage.style.setProperty("--legible", `${Math.max(0, ...heights.filter(Boolean))}px`);
  figure.replaceChildren(stage, legend);
  const isAlone = frames.every((each) => each.querySelectorAll("img").length < 2);
  figure.classList.toggle("single", isAlone && images.every((each) => !(each.naturalWidth > WIDEST_BESIDE * each.naturalHeight)));
  // Words that are put beside the picture may appear before it does.
  for (const part of [stage, ...legend.children]) part.dataset.step = figure.closest("[data-step]").dataset.step;
  delete figure.dataset.step;
}

// Tells each block at which click it appears, and each item of a list its number, which a split keeps.
function prepare(section) {
  let step = 0;
  for (const block of [...section.children].slice(1)) {
    if (block.matches("template.step")) block.remove(), step++;
    else if (!block.matches("aside.notes")) block.dataset.step = step;
  }
  section.querySelectorAll("figure.drawn:not(aside.notes figure)").forEach(arrange);
  for (const list of section.querySelectorAll("ol:not([reversed])")) {
    let number = list.start;
    for (const item of list.querySelectorAll(":scope > li")) item.value = number = item.value || number, number++;
  }
}

// Places to cut a block, the best kind first. Each is a range that ends there.
function* cuts(block) {
  const around = (node, start, end) => {
    const range = new Range();
    if (end === undefined) range.selectNode(node);
    else range.setStart(node, start), range.setEnd(node, end);
    return range;
  };
  yield [...block.querySelectorAll("tbody > tr:not(:last-child), li:not(:last-child)")].map((each) => around(each));
  if (block.querySelector("table")) return;
  const texts = [];
  const walker = document.createTreeWalker(block, NodeFilter.SHOW_TEXT);
  while (walker.nextNode()) if (!walker.currentNode.parentElement.closest("svg")) texts.push(walker.currentNode);
  for (const pattern of block.querySelector("pre") ? [/\n/g] : [/[.?!]\s/g, /\S\s/g]) {
    yield texts.flatMap((text) => [...text.data.matchAll(pattern)].map((at) => around(text, at.index, at.index + at[0].length)));
  }
}

// Cuts off and returns what lies below the slide.
function splitDown(block, content) {
  const limit = content.getBoundingClientRect().bottom - 10;
  for (const ranges of cuts(block)) {
    const cut = ranges.findLast((range) => range.getClientRects().length && range.getBoundingClientRect().bottom <= limit);
    if (!cut) continue;
    cut.collapse();
    cut.setEnd(block, block.childNodes.length);
    const rest = block.cloneNode();
    // The rest of an item that is cut in two has no number or bullet of its own.
    const halved = [...block.querySelectorAll("li:not(.continued)")].filter((item) => item.contains(cut.startContainer));
    halved.forEach((item) => item.classList.add("continued"));
    rest.append(cut.extractContents());
    halved.forEach((item) => item.classList.remove("continued"));
    rest.removeAttribute("id");
    const head = block.querySelector("thead");
    if (head && !rest.querySelector("thead")) rest.querySelector("table")?.prepend(head.cloneNode(true));
    return rest.textContent.trim() || rest.querySelector("img, svg") ? rest : undefined;
  }
}

// Cuts off and returns a table's columns beyond the slide, with the first one repeated.
function splitAcross(block, content) {
  const cells = [...(block.querySelector("table")?.rows[0].cells ?? [])];
  const first = cells.findIndex((cell) => cell.getBoundingClientRect().right > content.getBoundingClientRect().right + 1);
  if (first < 2 || block.querySelector("[colspan], [rowspan]")) return;
  const rest = block.cloneNode(true);
  block.querySelectorAll(`tr > :nth-child(n + ${first + 1})`).forEach((cell) => cell.remove());
  rest.querySelectorAll(`tr > :nth-child(n + 2):nth-child(-n + ${first})`).forEach((cell) => cell.remove());
  return rest;
}

// Returns the parts of a block that its slide has no room for, in the order of reading.
function split(block, content) {
  const beside = splitAcross(block, content);
  const below = content.scrollHeight > content.clientHeight + 1 && splitDown(block, content);
  return [below, beside].filter(Boolean);
}

// An erratum's halves stay side by side, a block of each at a time. Failing that, a row's parts
// come one after another, each under its title.
function unpacked(row) {
  const sides = [...row.querySelectorAll(":scope > .side")];
  const counts = new Set(sides.map((side) => side.children.length));
  if (sides.length === row.children.length && counts.size === 1 && sides[0].children.length > 2) {
    const rest = row.cloneNode();
    for (const side of sides) rest.appendChild(side.cloneNode()).append(side.firstElementChild.cloneNode(true), side.lastElementChild);
    return [row, rest];
  }
  return [...row.children].flatMap((part) => {
    if (!part.matches(".side")) return [part];
    const [title, ...blocks] = part.children;
    return blocks.map((block) => Object.assign(block, { side: title.textContent }));
  });
}

// A slide with little on it gets larger type.
function enlarge(content) {
  if (content.matches(".opening > *, :has(figure, img, .widget, .listing, .output, [style*=zoom])")) return;
  content.classList.add("sparse");
  content.classList.toggle("sparse", !overflows(content));
}

// Returns the slides for one section of the source. They are measured in `workspace`.
function paginate(section, workspace) {
  const notes = section.querySelectorAll("aside.notes");
  notes.forEach((each) => each.remove());
  const [heading, ...waiting] = section.children;
  const slides = [];
  let content;
  const open = (side) => {
    if (content) enlarge(content);
    const slide = document.getElementById("blank").content.firstElementChild.cloneNode(true);
    if (content) slide.classList.add("continued");
    else slide.classList.add(...section.classList), (slide.dataset.topic = section.dataset.topic);
    slide.querySelector(".chapter").textContent = section.dataset.chapter;
    slide.append(...[...notes].map(copyOf));
    content = Object.assign(slide.querySelector(".content"), { side });
    content.append(slides.length ? copyOf(heading) : heading.cloneNode(true));
    if (side) content.firstChild.append(` · ${side}`);
    slides.push(slide);
    workspace.replaceChildren(slide);
  };
  const fits = (block, least) => {
    content.append(block);
    if (least ? shrink(content, least) : !overflows(content)) return true;
    block.remove();
    return false;
  };
  // A short lead-in stands beside its picture.
  const fitsBeside = (figure, after = []) => {
    const words = [...content.children].slice(1);
    if (!figure.matches(".single") || ![...words, ...after].every((each) => each.matches(WORDS))) return false;
    figure.querySelector(".legend").prepend(...words);
    figure.querySelector(".legend").append(...after);
    return fits(figure) || (after.forEach((each) => each.remove()), content.append(...words), false);
  };

  // What an author marked out as one slide stays together if it can, unless it has two figures.
  const fitsWhole = (blocks) => {
    const visuals = blocks.filter((each) => each.matches(VISUAL));
    if (visuals.length > 1) return false;
    const at = blocks.indexOf(visuals[0]);
    content.append(...blocks.slice(0, Math.max(at, 0)));
    if (at >= 0 && fitsBeside(blocks[at], blocks.slice(at + 1))) return true;
    content.append(...blocks);
    return shrink(content, SMALLEST_MARKED) || (blocks.forEach((each) => each.remove()), false);
  };

  // A listing that starts a slide has its formula repeated over it, where there is room.
  const fitsUnder = (listing, formula) => {
    const copy = content.appendChild(formula.cloneNode(true));
    return fits(listing) || (copy.remove(), false);
  };

  // Failing all else, a short cell has the first part of its output below it.
  const fitsBelowCell = (output) => {
    if (fits(output, smallest(output))) return true;
    if (!output.matches(".output") || content.lastChild.offsetHeight > 150) return false;
    content.append(output);
    waiting.unshift(...split(output, content));
    shrink(content);
    return true;
  };

  let formula;
  open();
  waiting.filter((each) => each.matches(WORDS)).forEach((each) => narrowFormulas(each, content));
  if (section.matches(".marked") && fitsWhole(waiting)) waiting.length = 0;
  while (waiting.length) {
    const block = waiting.shift();
    const isVisual = block.matches(VISUAL);
    const isEmpty = content.children.length === 1;
    const isFull = content.querySelector("figure.drawn") || Number(content.lastChild.style.zoom || 1) < 1;
    const isOpening = content.parentNode.matches(".opening");
    const followsCell = content.lastChild.matches(".cell") && block.matches(".output, .equation, figure.drawn");
    if (block.innerHTML === "<hr>") {
      if (!isEmpty && !isFull) fits(block); // the edge of a slide divides as well as a rule does
      continue;
    }
    if (block.matches(".equation")) formula = block;
    if (isEmpty && formula && block.matches(".listing:not(.cell)") && fitsUnder(block, formula)) continue;
    if (block.side === content.side && !isFull && !(isVisual && isOpening)) {
      if (isVisual && !isEmpty && !followsCell ? fitsBeside(block) : fits(block)) continue;
    }
    if (followsCell && content.children.length === 2 && !isOpening && fitsBelowCell(block)) continue;
    if (isEmpty && !isOpening) {
      if (block.side !== content.side) content.firstChild.append(` · ${(content.side = block.side)}`);
    } else {
      // A minor heading, a cell, or words that lead into a formula, go with what follows.
      const last = content.lastChild;
      const leads = content.children.length > 2 && (followsCell || last.matches("h4, h5, h6") || (last.matches("p") && block.matches(".equation")));
      open(block.side);
      waiting.unshift(...(leads ? [last, block] : [block]));
      if (leads) last.remove();
      continue;
    }
    if ((!isVisual || block.matches(".single")) && fits(block, smallest(block))) continue;
    const step = block.dataset.step ?? block.querySelector("[data-step]").dataset.step;
    const follow = (...more) => {
      for (const each of more.reverse()) {
        each.side ??= block.side;
        if (!each.matches("figure.drawn")) each.dataset.step = step;
        waiting.unshift(each);
      }
    };
    if (block.matches(".pair")) {
      follow(...unpacked(block));
      continue;
    }
    content.append(block);
    if (block.matches("figure.drawn")) {
      const caption = block.querySelector("figcaption");
      if (caption) follow(Object.assign(document.createElement("p"), { innerHTML: caption.innerHTML }));
      caption?.remove();
    } else if (!block.matches(".widget, .equation")) {
      follow(...split(block, content));
    }
    shrink(content);
  }
  if (content.children.length === 1) {
    content.parentNode.classList.add("opening"); // a heading alone opens a part
    shrink(content);
  }
  enlarge(content);
  return slides;
}
