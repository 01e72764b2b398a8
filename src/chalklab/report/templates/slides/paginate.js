// Deals each section's blocks onto slides. A block that is too large is moved, then split, and
// only then scaled down.
const SMALLEST_PICTURE = 0.8; // of its own size, beside another
const deck = document.getElementById("deck");
const element = (className) => Object.assign(document.createElement("div"), { className });

// A control must fit with any of its notes.
function overflows(content) {
  const spills = (box) => box.scrollWidth > box.clientWidth + 1;
  const now = () =>
    content.scrollHeight > content.clientHeight + 1 || [content, ...content.querySelectorAll(".pair > *, .notes, .scroll, .equation")].some(spills);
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
    blocks.forEach((block) => (block.style.zoom = zoom));
    if (heading.offsetHeight > 200) heading.style.zoom = zoom;
    if (!overflows(content)) return true;
  }
  blocks.forEach((block) => (block.style.zoom = ""));
  return false;
}

// Pictures go on a stage, and the words and controls that belong to them in its notes.
function arrange(figure) {
  const [stage, notes] = [element("stage"), element("notes")];
  const frames = [...figure.querySelectorAll(":scope > :is(.frame, .picture)")];
  notes.append(...figure.querySelectorAll(".controls"));
  for (const note of figure.querySelectorAll(".note")) {
    const frame = note.closest(".frame");
    note.dataset.frame = frame.dataset.frame;
    note.hidden = frame.hidden;
    notes.append(note);
  }
  notes.append(...figure.querySelectorAll("figcaption"));
  stage.append(...frames);
  const heights = [...stage.querySelectorAll("img")].map((each) => each.naturalHeight * Math.min(SMALLEST_PICTURE, 570 / each.naturalWidth));
  stage.style.setProperty("--legible", `${Math.max(0, ...heights.filter(Boolean))}px`);
  figure.replaceChildren(stage, notes);
  figure.classList.toggle("single", frames.every((each) => each.querySelectorAll("img").length < 2));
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
    rest.append(cut.extractContents());
    rest.removeAttribute("id");
    if (rest.matches("ol")) rest.start = block.start + block.children.length;
    const head = block.querySelector("thead");
    if (head) rest.querySelector("table").prepend(head.cloneNode(true));
    return rest.textContent.trim() ? rest : undefined;
  }
}

// Cuts off and returns a table's columns beyond the slide, with the first one repeated.
function splitAcross(block, content) {
  const cells = [...(block.querySelector("table")?.rows[0].cells ?? [])];
  const first = cells.findIndex((cell) => cell.getBoundingClientRect().right > content.getBoundingClientRect().right + 1);
  if (first < 2) return;
  const rest = block.cloneNode(true);
  block.querySelectorAll(`tr > :nth-child(n + ${first + 1})`).forEach((cell) => cell.remove());
  rest.querySelectorAll(`tr > :nth-child(n + 2):nth-child(-n + ${first})`).forEach((cell) => cell.remove());
  return rest;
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
  if (content.matches(".opening > *, :has(figure, .widget, .listing, [style*=zoom])")) return;
  content.classList.add("sparse");
  content.classList.toggle("sparse", !overflows(content));
}

function paginate(section) {
  const [heading, ...waiting] = section.children;
  let content;
  const open = (side) => {
    if (content) enlarge(content);
    deck.lastElementChild?.classList.remove("current");
    const slide = document.getElementById("blank").content.firstElementChild.cloneNode(true);
    if (!content) Object.assign(slide, { id: section.id }).classList.add(...section.classList);
    slide.classList.add("current");
    slide.querySelector(".chapter").textContent = section.dataset.chapter;
    content = Object.assign(slide.querySelector(".content"), { side });
    content.append(heading.cloneNode(true));
    if (side) content.firstChild.append(` · ${side}`);
    deck.append(slide);
  };
  const fits = (block, least) => {
    content.append(block);
    if (least ? shrink(content, least) : !overflows(content)) return true;
    block.remove();
    return false;
  };
  // A short lead-in stands beside its picture.
  const fitsBeside = (figure) => {
    const words = [...content.children].slice(1);
    if (!figure.matches(".single") || !words.every((each) => each.matches("p, .equation"))) return false;
    figure.querySelector(".notes").prepend(...words);
    return fits(figure) || (content.append(...words), false);
  };

  // A listing that starts a slide has its formula repeated over it, where there is room.
  const fitsUnder = (listing, formula) => {
    const copy = content.appendChild(formula.cloneNode(true));
    return fits(listing) || (copy.remove(), false);
  };

  let formula;
  open();
  while (waiting.length) {
    const block = waiting.shift();
    const isVisual = block.matches("figure, :has(figure)");
    const isEmpty = content.children.length === 1;
    const isFull = content.querySelector("figure") || Number(content.lastChild.style.zoom || 1) < 1;
    const isOpening = content.parentNode.matches(".opening");
    if (block.matches(".equation")) formula = block;
    if (isEmpty && formula && block.matches(".listing") && fitsUnder(block, formula)) continue;
    if (block.side === content.side && !isFull && !(isVisual && isOpening)) {
      if (isVisual && !isEmpty ? fitsBeside(block) : fits(block)) continue;
    }
    if (isEmpty && !isOpening) {
      if (block.side !== content.side) content.firstChild.append(` · ${(content.side = block.side)}`);
    } else {
      // A minor heading, or words that lead into a formula, go with what follows.
      const last = content.lastChild;
      const leads = content.children.length > 2 && (last.matches("h4, h5, h6") || (last.matches("p") && block.matches(".equation")));
      open(block.side);
      waiting.unshift(...(leads ? [last, block] : [block]));
      if (leads) last.remove();
      continue;
    }
    if ((!isVisual || block.matches(".single")) && fits(block, 0.85)) continue;
    const follow = (...more) => waiting.unshift(...more.filter(Boolean).map((each) => Object.assign(each, { side: each.side ?? block.side })));
    if (block.matches(".pair")) {
      follow(...unpacked(block));
      continue;
    }
    content.append(block);
    if (block.matches("figure")) {
      const caption = block.querySelector("figcaption");
      if (caption) follow(Object.assign(document.createElement("p"), { innerHTML: caption.innerHTML }));
      caption?.remove();
    } else if (!block.matches(".widget, .equation")) {
      follow(splitAcross(block, content));
      if (content.scrollHeight > content.clientHeight + 1) follow(splitDown(block, content));
    }
    shrink(content);
  }
  if (content.children.length === 1) {
    content.parentNode.classList.add("opening"); // a heading alone opens a part
    shrink(content);
  }
  enlarge(content);
}
