// Sets MathJax up for markdown/mathjax.py, with the extensions that Jupyter loads.
const { adaptors, handlers, input, mathjax, output, ui } = MathJax._;
const adaptor = adaptors.liteAdaptor.liteAdaptor();
ui.safe.SafeHandler.SafeHandler(handlers.html_ts.RegisterHTMLHandler(adaptor));

// With no browser to measure a letter that the font lacks, take the width of its unaccented form.
class Output extends output.svg_ts.SVG {
  measureTextNode(node) {
    const letters = [...adaptor.textContent(node).replaceAll("ł", "l").normalize("NFD").replace(/\p{M}/gu, "")];
    const known = letters.map((each) => this.font.getChar("normal", each.codePointAt(0)));
    const guess = super.measureTextNode(node);
    return known.every(Boolean) ? { ...guess, w: known.reduce((sum, [, , width]) => sum + width, 0) } : guess;
  }

  // The reader's font may be wider, so the letter is made to fit its place.
  unknownText(text, variant) {
    const node = super.unknownText(text, variant);
    adaptor.setAttribute(node, "textLength", Math.round(1000 * this.measureTextNode(node).w));
    adaptor.setAttribute(node, "lengthAdjust", "spacingAndGlyphs");
    return node;
  }
}

const prefix = dukpy.prefix;
const hidesMistakes = ["noerrors", "noundefined"];
const tex = new input.tex_ts.TeX({
  packages: input.tex.AllPackages.AllPackages.filter((name) => !hidesMistakes.includes(name)),
  tags: "ams",
  tagformat: { id: (label) => prefix + label.replace(/[^\w:.-]/g, "_") },
  macros: { require: ["", 1], bm: ["\\boldsymbol{#1}", 1] },
  formatError: (_, error) => {
    throw error;
  },
});
const page = mathjax.mathjax.document("", {
  InputJax: tex,
  OutputJax: new Output({ font: new output.svg.fonts.tex_ts.TeXFont(), fontCache: "none" }),
  safeOptions: { allow: { classes: "none", cssIDs: "all", styles: "safe" }, safeStyles: { cursor: false } },
});

function convert([latex, display]) {
  try {
    const svg = adaptor.innerHTML(page.convert(latex, { display }));
    return { svg, labels: tex.parseOptions.tags.labels };
  } catch (error) {
    return { error: error.message };
  }
}
