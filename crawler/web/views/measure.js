// Runs in a page whose own scripts are off. Brings its text into view, and measures the lines of line_marks.py.
// The result has the shape of core/boxes.py.
() => {
  const root = document.documentElement;
  const styles = new Map();
  const style = (element) => styles.get(element) ?? styles.set(element, getComputedStyle(element)).get(element);
  const force = (element, values) => Object.entries(values).forEach(([name, value]) => element.style?.setProperty(name, value, "important"));
  // A form's fields hide its properties of the same name.
  const parentOf = (node) => Reflect.get(Node.prototype, "parentElement", node);
  const boxOf = (thing) => {
    const { left, top, right, bottom } = thing.getBoundingClientRect();
    return [left, top, right, bottom].map(Math.round);
  };
  const common = (a, b) => [Math.max(a[0], b[0]), Math.max(a[1], b[1]), Math.min(a[2], b[2]), Math.min(a[3], b[3])];
  const around = (a, b) => [Math.min(a[0], b[0]), Math.min(a[1], b[1]), Math.max(a[2], b[2]), Math.max(a[3], b[3])];
  const hasArea = (box) => box[2] - box[0] > 2 && box[3] - box[1] > 2;

  // The marked pieces of text, and the characters that each element holds.
  const pieces = [];
  const held = new Map();
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_COMMENT | NodeFilter.SHOW_ELEMENT);
  for (let node, rules = []; (node = walker.nextNode()); ) {
    if (node.localName === "hr") rules.push(node);
    const mark = node.nodeType === Node.COMMENT_NODE && /^ontocrawl-line (\d{1,7})$/.exec(node.data);
    if (!mark || node.nextSibling?.nodeType !== Node.TEXT_NODE) continue;
    const range = new Range();
    range.selectNode(node.nextSibling);
    const piece = { number: Number(mark[1]), range, parent: parentOf(node), length: node.nextSibling.data.trim().length, rules };
    pieces.push(piece);
    rules = [];
    for (let each = piece.parent; each; each = parentOf(each)) held.set(each, (held.get(each) ?? 0) + piece.length);
  }
  const holdsMost = (element) => held.get(element) > held.get(root) / 2;

  // Shows what scripts or scrolling would have shown. All is read before anything changes, or each change would cost a layout.
  function unfold() {
    const sheet = document.createElement("style");
    sheet.textContent = `*, ::before, ::after { animation-duration: 0s !important; animation-delay: 0s !important; transition: none !important; }
      @layer ontocrawl { svg:not([width], [height]) { width: 2em; } } /* or an icon that has lost its style fills the page */
      img { color: transparent !important; } img:not([src^="data:"]) { background: #8882 !important; }`;
    root.append(sheet);
    const changes = [];
    for (const element of held.keys()) {
      const { position, opacity, display, visibility, contentVisibility, overflowY } = style(element);
      const isInFlow = position !== "absolute" && position !== "fixed";
      if (opacity === "0" && isInFlow) changes.push([element, { opacity: "1" }]);
      if (position === "sticky") changes.push([element, { position: "relative", inset: "auto" }]);
      if (contentVisibility === "auto") changes.push([element, { "content-visibility": "visible" }]);
      if (!holdsMost(element)) continue;
      if (element === root || element === document.body) {
        if (display === "none") changes.push([element, { display: "block" }]);
        if (visibility !== "visible") changes.push([element, { visibility: "visible" }]);
      }
      if (overflowY === "visible" || element.scrollHeight <= element.clientHeight + 50) continue;
      for (let each = element; each; each = parentOf(each)) {
        changes.push([each, { height: "auto", "max-height": "none", overflow: "visible" }]);
        if (style(each).position === "fixed") changes.push([each, { position: "absolute" }]);
        if (["fixed", "absolute"].includes(style(each).position)) changes.push([each, { bottom: "auto" }]);
      }
    }
    for (const [element, values] of changes) force(element, values);
    for (const element of held.keys()) if (element.localName === "details" && !element.closest("nav, header")) element.open = true;
  }

  // A fixed banner that covers text goes below the page, and a veil with no text goes away.
  function uncover() {
    const boxes = pieces.map((piece) => boxOf(piece.range));
    const fixed = [...root.querySelectorAll("*")].filter((each) => style(each).position === "fixed");
    const covering = fixed.slice(0, 100).filter((banner) => {
      const box = common(boxOf(banner), [0, 0, innerWidth, innerHeight]);
      const isCovered = (piece, place) => hasArea(common(box, boxes[place])) && !banner.contains(piece.parent);
      return banner.checkVisibility({ opacityProperty: true, visibilityProperty: true }) && pieces.some(isCovered);
    });
    for (const banner of covering.filter((each) => !covering.some((other) => other !== each && other.contains(each)))) {
      if (!held.has(banner)) {
        force(banner, { display: "none" });
        continue;
      }
      const [end, box] = [root.scrollHeight + 16, boxOf(banner)];
      const size = { width: `${box[2] - box[0]}px`, height: `${box[3] - box[1]}px`, "box-sizing": "border-box" };
      force(banner, { position: "absolute", top: "0", bottom: "auto", ...size });
      force(banner, { top: `${end - boxOf(banner)[1]}px` });
    }
  }

  // The part of the page in which an element's content can be seen.
  const windows = new Map([[null, [0, 0, innerWidth, Infinity]]]);
  function windowOf(element) {
    if (!windows.has(element)) {
      const { position, overflowX, overflowY, display, clip } = style(element);
      const outer = position === "fixed" ? null : position === "absolute" ? (element.offsetParent ?? null) : parentOf(element);
      let box = windowOf(outer);
      if (element !== root && element !== document.body && display !== "inline" && display !== "contents") {
        const own = boxOf(element);
        if (overflowX !== "visible") box = common(box, [own[0], 0, own[2], Infinity]);
        if (overflowY !== "visible") box = common(box, [0, own[1], Infinity, own[3]]);
        if (clip !== "auto" && position === "absolute") box = [0, 0, 0, 0]; // text for screen readers
      }
      windows.set(element, box);
    }
    return windows.get(element);
  }

  function drawnLines() {
    const lines = new Map();
    for (const { number, range, parent, length, rules } of pieces) {
      let holder = parent;
      while (style(holder).display === "contents") holder = parentOf(holder);
      const box = common(boxOf(range), windowOf(parent));
      if (!hasArea(box) || !holder.checkVisibility({ opacityProperty: true, visibilityProperty: true })) continue;
      const followsRule = rules.some((rule) => rule.offsetWidth);
      const line = lines.get(number) ?? lines.set(number, { number, box, followsRule, length: 0 }).get(number);
      line.box = around(line.box, box);
      if (length > line.length) Object.assign(line, { length, parent });
    }
    return [...lines.values()].sort((a, b) => a.number - b.number);
  }

  const isClear = (colour) => /^rgba\(.*, 0\)$|\/ 0\)$/.test(colour);
  function colourOf(element) {
    while (element && isClear(style(element).backgroundColor)) element = parentOf(element);
    return element ? style(element).backgroundColor : "rgb(255, 255, 255)";
  }

  function framesOf(lines) {
    const spans = new Map();
    lines.forEach((line, place) => {
      const chain = [];
      for (let each = line.parent; each; each = parentOf(each)) chain.push(each);
      for (const element of chain.reverse()) spans.set(element, [spans.get(element)?.[0] ?? place, place]);
    });
    const frames = [];
    for (const [element, [first, last]] of spans) {
      const [own, box] = [style(element), boxOf(element)];
      if (own.display === "inline" || !hasArea(box)) continue;
      const isPainted = own.backgroundImage !== "none" || colourOf(element) !== colourOf(parentOf(element));
      const hasRule = (side) => parseFloat(own[`border${side}Width`]) > 0 && !isClear(own[`border${side}Color`]);
      const hasShadow = own.boxShadow !== "none";
      frames.push([first, last, box, isPainted, hasShadow || hasRule("Top"), hasShadow || hasRule("Bottom"), own.display === "table-row"]);
    }
    return frames;
  }

  unfold();
  uncover();
  scrollTo({ left: 0, top: 0, behavior: "instant" });
  const lines = drawnLines();
  const font = (line) => [parseFloat(style(line.parent).fontSize), style(line.parent).fontWeight >= 600];
  return JSON.stringify({
    lines: lines.map((line) => [line.number, line.box, ...font(line), line.followsRule]),
    frames: framesOf(lines),
    height: Math.min(document.scrollingElement?.scrollHeight ?? innerHeight, lines.reduce((most, line) => Math.max(most, line.box[3] + 40), 100)),
    // A right-to-left page that is too wide overflows to the left, where a screenshot starts.
    left: [root, document.body].some((each) => each && style(each).direction === "rtl") ? document.scrollingElement?.scrollWidth - innerWidth || 0 : 0,
  });
}
