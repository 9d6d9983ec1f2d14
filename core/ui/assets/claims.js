// One claim in the sources panel: its verdict, and its evidence alone. Goes in front of page.js.

const cardsOf = (answer) => document.querySelector(`[data-cards="${CSS.escape(answer)}"]`);

// Shows the verdict, or brings it up to date: a review or the end of the answer changes it.
function showVerdict(panel) {
  const { answer, shownClaim } = panel.dataset;
  const place = panel.querySelector(".sb-panel-verdict");
  const cards = cardsOf(answer);
  const verdict = cards?.querySelector(`[data-verdict-of="${shownClaim}"]`);
  if (!cards || (verdict && place.firstChild?.isEqualNode(verdict))) return;
  const hadFocus = place.contains(document.activeElement);
  if (verdict) place.replaceChildren(verdict.cloneNode(true));
  else place.firstChild?.remove();
  if (hadFocus) (place.querySelector("button") ?? place.firstElementChild)?.focus();
}

const isOperand = (mark) => mark.dataset.operands || mark.previousSibling.dataset.operands;

// Points at the cell that an operand of a sum was taken from.
function showOperand(button) {
  if (button.dataset.answer) openPanel(button);
  const body = panel()?.querySelector(".sb-panel-body");
  body?.querySelector(".sb-pointed")?.classList.remove("sb-pointed");
  const mark = body?.querySelector(`mark[data-operands~="${CSS.escape(button.dataset.operand)}"]`);
  if (!mark) return;
  mark.closest(".sb-card").open = true;
  mark.classList.add("sb-pointed");
  const reveal = () => mark.scrollIntoView({ block: "center", inline: "center" });
  reveal();
  showPage(mark.closest(".sb-passage")).then(reveal);
}

function keepEvidenceOf(claim, within) {
  for (const mark of within.querySelectorAll("mark")) {
    if (!mark.dataset.for.split(" ").includes(claim)) {
      mark.replaceWith(mark.textContent);
    } else if (mark.previousSibling?.nodeName === "MARK" && !isOperand(mark)) {
      mark.previousSibling.append(mark.textContent);
      mark.remove();
    }
  }
}

// Sorts a grid by a column, and the other way round at the next click. Empty cells stay last.
function sortGrid(button) {
  const head = button.closest("th");
  const sign = head.ariaSort === "ascending" ? -1 : 1;
  for (const other of head.parentElement.cells) other.ariaSort = null;
  head.ariaSort = sign > 0 ? "ascending" : "descending";
  const place = (row) => {
    const { rank } = row.cells[head.cellIndex].dataset;
    return rank ? sign * rank : Number.MAX_SAFE_INTEGER;
  };
  const body = head.closest("table").tBodies[0];
  body.append(...[...body.rows].sort((one, other) => place(one) - place(other)));
}

function review(button) {
  const { answer } = button.closest("#sb-panel").dataset;
  const relay = document.querySelector(`[data-review-relay="${CSS.escape(answer)}"]`);
  if (!relay) return;
  relay.dataset.value = button.dataset.review;
  relay.click();
}

