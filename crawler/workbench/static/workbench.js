// Every page works without this. It keeps pages live, and adds keys, the limit's slider and the map's lasso.
"use strict";

const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
const pages = (number) => `${number.toLocaleString("en")} page${number === 1 ? "" : "s"}`;

// Listens on the document, so that parts of the page can be replaced.
function on(type, selector, act) {
  document.addEventListener(type, (event) => {
    const target = event.target.closest?.(selector);
    if (target) act(target, event);
  });
}

// Live parts --------------------------------------------------------------------------------------

const served = new Map(all("[data-live]").map((part) => [part.id, part.outerHTML]));

let isLeaving = false; // a form has been sent

// Otherwise it would cancel the wait for that form's answer, which the curator would then never see.
function goTo(url) {
  if (!isLeaving) location.replace(url);
}

async function refresh() {
  let seconds = 5;
  if (!document.hidden) {
    try {
      const response = await fetch(location.href, { signal: AbortSignal.timeout(30_000) });
      const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
      const job = document.body.dataset.job;
      if (response.redirected && !job && !document.querySelector("[data-typed]")) return goTo(response.url);
      if (response.ok) seconds = show(fresh);
      else if (response.status === 401) warn("The workbench has restarted: open its new address.");
      else if (response.status === 404 && job) return goTo(`/jobs/${job}`); // it removed what this page shows
      else warn(fresh.querySelector("[role=alert] p")?.textContent ?? "The workbench could not make it.", true);
    } catch {
      warn("The workbench is not answering.");
    }
  }
  if (seconds) setTimeout(refresh, 1000 * seconds);
}

function warn(cause, offersHome = false) {
  const text = `This page is no longer up to date. ${cause} `;
  if (document.getElementById("lost")?.firstChild.data === text) return;
  document.getElementById("lost")?.remove();
  const notice = make("p", { id: "lost", className: "notice bad", role: "alert", textContent: text });
  if (offersHome) notice.append(make("a", { href: "/", textContent: "Go to the domains" }));
  document.getElementById("main").prepend(notice);
  document.getElementById("pulse")?.replaceChildren("Not up to date");
  served.delete("pulse");
}

function show(fresh) {
  document.getElementById("lost")?.remove();
  const job = document.body.dataset.job;
  if (job && !fresh.body.dataset.job && !document.querySelector("[data-typed]")) {
    goTo(`/jobs/${job}`);
    return 0;
  }
  for (const part of all("[data-live]", fresh)) {
    const old = document.getElementById(part.id);
    if (!old || served.get(part.id) === part.outerHTML) continue;
    if (old.dataset.live !== "always" && old.querySelector("[data-typed], details[open]:focus-within")) continue;
    if (old.querySelector(":active")) continue; // a click would be lost
    served.set(part.id, part.outerHTML);
    const place = all("a, button, input", old).indexOf(document.activeElement);
    const scrolled = all(".scroll, .tall", old).map((each) => [each.scrollLeft, each.scrollTop]);
    old.className = part.className;
    old.replaceChildren(...part.childNodes);
    all(".scroll, .tall", old).forEach((each, number) => each.scrollTo(...(scrolled[number] ?? [0, 0])));
    all("a, button, input", old)[place]?.focus({ preventScroll: true });
  }
  document.dispatchEvent(new Event("renewed"));
  return Number(fresh.body.dataset.poll);
}

if (Number(document.body.dataset.poll)) setTimeout(refresh, Number(document.body.dataset.poll) > 1 ? 3000 : 400);

// Forms -------------------------------------------------------------------------------------------

on("input", "input, textarea, select", (field) => {
  if (field.form?.method === "post") field.form.dataset.typed = "";
});
on("submit", "form", (form, event) => {
  if (form.method !== "post") return;
  if (isLeaving) event.preventDefault(); // a second press of a key would label the same page again
  isLeaving = form.matches("[data-guarded]") || !document.querySelector("[data-guarded][data-typed]");
});
addEventListener("pageshow", () => (isLeaving = false));
addEventListener("beforeunload", (event) => {
  if (!isLeaving && document.querySelector("[data-guarded][data-typed]")) event.preventDefault();
});

on("change", "[data-most-mib]", (field) => {
  const most = Number(field.dataset.mostMib);
  const isLarge = [...field.files].reduce((sum, file) => sum + file.size, 0) > most * 2 ** 20;
  field.setCustomValidity(isLarge ? `This is over the limit of ${most} MiB. Send a smaller part, or zip an ontology first.` : "");
  field.reportValidity();
});

document.querySelector("[aria-invalid]")?.focus();

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.repeat) return;
  if (event.target.matches("input:not([type=checkbox], [type=radio]), textarea, select")) {
    if (event.key === "Escape") event.target.blur();
    return;
  }
  const control = all("[data-key]").find((each) => each.dataset.key === event.key.toLowerCase());
  if (!control) return;
  event.preventDefault();
  if (!control.matches("input")) return control.click();
  control.focus();
  control.setSelectionRange(control.value.length, control.value.length);
});

// The limit ---------------------------------------------------------------------------------------

const limit = document.getElementById("limit");
const histogram = document.querySelector(".histogram");

function setLimit(value) {
  limit.value = value;
  limit.dispatchEvent(new Event("input", { bubbles: true }));
}

on("click", "[data-limit]", (button) => setLimit(button.dataset.limit));

if (histogram) {
  const slider = document.getElementById("slider");
  const scores = histogram.dataset.scores.split(" ").filter(Boolean).map(Number);
  const draw = () => {
    const value = Number((limit.value || limit.placeholder).replace(",", "."));
    if (Number.isNaN(value)) return;
    slider.value = value;
    const place = `${(100 * (slider.value - slider.min)) / (slider.max - slider.min)}%`;
    for (const end of ["x1", "x2"]) histogram.querySelector(".limit").setAttribute(end, place);
    for (const bar of all("rect", histogram)) bar.classList.toggle("above", bar.dataset.middle > value);
    const above = scores.filter((score) => score > value).length;
    document.getElementById("above").value = pages(Math.round(above * histogram.dataset.scale));
  };
  slider.hidden = false;
  slider.addEventListener("input", () => setLimit(slider.value));
  limit.addEventListener("input", draw);
  draw();
}

// The map -----------------------------------------------------------------------------------------

function isInside([x, y], loop) {
  let inside = false;
  loop.forEach(([x1, y1], number) => {
    const [x2, y2] = loop.at(number - 1);
    if (y1 > y !== y2 > y && x < x1 + ((x2 - x1) * (y - y1)) / (y2 - y1)) inside = !inside;
  });
  return inside;
}

// The form holds the selection, and the map only shows it. So it outlasts the map's updates.
const selection = document.getElementById("selection");
const ticked = () => new Set(all("[name=url]:checked", selection).map((box) => box.value));

function paintSelection() {
  const urls = ticked();
  for (const point of all(".map circle")) point.classList.toggle("selected", urls.has(point.dataset.url));
  selection.querySelector("h2").textContent = `${pages(urls.size)} selected`;
  if (history.state) for (const chip of all("#landscape [aria-current]")) chip.removeAttribute("aria-current");
}

function listed() {
  return all("li", selection).map((row) => {
    const [box, link, tags] = all("input, a, small", row);
    return { url: box.value, title: link.textContent, tags: tags.textContent, checked: box.checked };
  });
}

function select(chosen) {
  const rows = chosen.map(({ url, title, tags = "", checked = true }) => {
    const [row, line] = [make("li"), make("span", { className: "check" })];
    line.append(
      make("input", { type: "checkbox", name: "url", value: url, checked, ariaLabel: title }),
      make("a", { href: `${selection.dataset.page}&url=${encodeURIComponent(url)}`, textContent: title }),
    );
    row.append(line, make("small", { textContent: tags }));
    return row;
  });
  selection.querySelector("ul").replaceChildren(...rows);
  selection.querySelector(".notice")?.remove();
  selection.dataset.typed = "";
  keepSelection();
}

// For Back and Reload.
function keepSelection() {
  history.replaceState({ chosen: listed() }, "");
  paintSelection();
}

if (selection) {
  if (history.state) select(history.state.chosen);
  selection.addEventListener("change", (event) => event.target.name === "url" && keepSelection());
  document.addEventListener("renewed", paintSelection);
}

on("pointerdown", ".map", (map, down) => {
  if (down.button) return;
  const box = map.getBoundingClientRect();
  const at = (event) => [event.clientX - box.left, event.clientY - box.top];
  const [loop, lasso] = [[at(down)], map.querySelector(".lasso")];
  map.dataset.typed = ""; // no update while the loop is drawn
  map.setPointerCapture(down.pointerId);
  map.onpointermove = (move) => {
    loop.push(at(move));
    lasso.setAttribute("points", loop.join(" "));
  };
  map.onlostpointercapture = () => {
    map.onpointermove = null;
    delete map.dataset.typed;
    lasso.setAttribute("points", "");
    const isClick = loop.every(([x, y]) => Math.hypot(x - loop[0][0], y - loop[0][1]) < 5);
    const isHit = (point) => (isClick ? point === down.target : isInside([point.cx.baseVal.value, point.cy.baseVal.value], loop));
    const chosen = [...(down.shiftKey ? listed().filter((row) => row.checked) : []), ...all("circle", map).filter(isHit).map((point) => point.dataset)];
    select([...new Map(chosen.map((each) => [each.url, each])).values()]);
  };
});

// The graph ---------------------------------------------------------------------------------------

function pointAt(node) {
  const circle = document.querySelector(".circle");
  const chords = node ? all(`[data-ends~="${node}"]`, circle) : [];
  const near = new Set([node, ...chords.flatMap((chord) => chord.dataset.ends.split(" "))]);
  circle.classList.toggle("pointed", Boolean(node));
  for (const each of all(".chord, [data-node]", circle)) {
    each.classList.toggle("near", each.dataset.node ? near.has(each.dataset.node) : chords.includes(each));
  }
}

const nodeOf = (event) => event.target.closest("[data-node]")?.dataset.node;
let isTouch = false;

for (const type of ["pointerover", "focusin"]) on(type, ".circle", (_, event) => pointAt(nodeOf(event)));
on("pointerdown", ".circle", (_, event) => (isTouch = event.pointerType === "touch"));

// A finger cannot hover, so a tap points at a page, and names it in a link.
on("click", ".circle, .key summary", (target, event) => {
  if (target.matches(".circle")) {
    if (!isTouch) return;
    event.preventDefault();
  }
  const node = nodeOf(event);
  const point = node && document.querySelector(`.circle [data-node="${node}"]`);
  const textContent = point && `${Number(node) + 1}. ${point.querySelector("title").textContent}`;
  document.getElementById("pointed").replaceChildren(point ? make("a", { href: point.getAttribute("href"), textContent }) : "");
  pointAt(node);
});
