// Shows HTML from the server and reports clicks on elements that have data-action.
export default function ({ data, parentElement, setTriggerValue }) {
  const root =
    parentElement.querySelector(":scope > .sb-root") ??
    parentElement.appendChild(Object.assign(document.createElement("div"), { className: "sb-root" }));

  // Leaving unchanged HTML alone keeps focus and ticks through a rerun.
  if (root.shownHtml !== data.html) {
    const scrolled = root.querySelector(".sb-uploads")?.scrollTop;
    root.innerHTML = root.shownHtml = data.html;
    if (scrolled) root.querySelector(".sb-uploads")?.scrollTo(0, scrolled);
  }

  root.onclick = (event) => {
    const target = event.target.closest("[data-action]");
    const wantsNewTab = target?.href && (event.ctrlKey || event.metaKey || event.shiftKey);
    if (!target || wantsNewTab) return;
    event.preventDefault();
    if (event.detail > 1) return; // The second half of a double click.
    setTriggerValue("click", {
      action: target.dataset.action,
      value: target.dataset.value ?? "",
      ticked: [...root.querySelectorAll("input[value]:checked")].map((box) => box.value),
    });
  };

  root.onchange = ({ target }) => {
    if (!target.matches("[data-tick-all]")) return;
    for (const box of root.querySelectorAll("input[value]")) box.checked = target.checked;
  };
}
