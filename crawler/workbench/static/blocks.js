// Ties the regions on an example's picture to its list of blocks. The list works without this.
"use strict";

for (const example of all(".example:has([name=block])")) {
  const [boxes, regions] = [all("[name=block]", example), all("[data-block]", example)];
  const boxOf = (target) =>
    target.closest("li")?.querySelector("input") ?? boxes.find((box) => box.value === target.closest("[data-block]")?.dataset.block);

  function paint() {
    const ticked = boxes.filter((box) => box.checked);
    const names = new Set(ticked.map((box) => box.value));
    for (const region of regions) region.classList.toggle("ticked", names.has(region.dataset.block));
    const words = ticked.reduce((sum, box) => sum + Number(box.dataset.words), 0);
    example.querySelector("output").value = `${ticked.length} of ${boxes.length} ticked, ${words.toLocaleString("en")} word${words === 1 ? "" : "s"}`;
  }

  function point(box) {
    for (const each of boxes) each.closest("li").classList.toggle("pointed", each === box);
    for (const region of regions) region.classList.toggle("pointed", region.dataset.block === box?.value);
  }

  // Scrolls only the pane. scrollIntoView would also move the page from under the pointer.
  function reveal(part) {
    const pane = part?.closest(".pane");
    if (!pane) return;
    const [inner, outer] = [part.getBoundingClientRect(), pane.getBoundingClientRect()];
    if (inner.top < outer.top || inner.bottom > outer.bottom) pane.scrollTop += inner.top - outer.top - 24;
    if (inner.right < outer.left || inner.left > outer.right) pane.scrollLeft += inner.left - outer.left;
  }

  example.addEventListener("click", ({ target }) => {
    if (target.dataset.tick) {
      for (const box of boxes) if (box.checked !== (target.dataset.tick === "all")) box.click();
    } else if (target.closest("[data-block]")) {
      boxOf(target).click();
      reveal(boxOf(target).closest("li"));
    }
  });
  example.addEventListener("focusin", ({ target }) => {
    point(boxOf(target));
    reveal(regions.find((region) => region.dataset.block === target.value));
  });
  example.addEventListener("pointerover", ({ target }) => point(boxOf(target)));
  example.addEventListener("pointerleave", () => point());
  example.addEventListener("change", paint);
  addEventListener("pageshow", paint); // Back restores the ticks after this script has run
  example.querySelector(".tally").hidden = false;
  paint();
}
