// Every figure was counted and formatted beforehand. This only picks the stop to show.
(() => {
  const panel = document.getElementById("slider");
  if (!panel) return;
  const stops = JSON.parse(panel.dataset.stops);
  const input = panel.querySelector("input");
  const show = () => {
    const at = (figure) => stops[figure][input.value];
    for (const cell of panel.querySelectorAll("[data-figure]")) cell.textContent = at(cell.dataset.figure);
    input.setAttribute("aria-valuetext", `${at("threshold")}: precision ${at("precision")}, recall ${at("recall")}`);
  };
  input.addEventListener("input", show);
  show();
  panel.hidden = false;
})();
