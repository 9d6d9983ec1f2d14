// What happens in the browser alone, without a rerun: the sources panel, copying, scrolling.

let opener = null;

const panel = () => document.getElementById("sb-panel");

function createPanel() {
  const aside = Object.assign(document.createElement("aside"), { id: "sb-panel", className: "sb" });
  aside.setAttribute("aria-label", "Sources");
  aside.innerHTML = `
    <header>
      <h2>Sources</h2>
      <button type="button" class="sb-tool" data-close-panel aria-label="Close sources">
        <span class="sb-icon" data-icon="close" aria-hidden="true"></span>
      </button>
    </header>
    <div class="sb-panel-verdict"></div>
    <div class="sb-panel-body"></div>`;
  // Inside the app, so that it follows the theme.
  return document.querySelector(".stApp").appendChild(aside);
}

function putCitedFirst(card, indexes) {
  const list = card.querySelector(".sb-passages");
  for (const passage of [...list.children].reverse()) {
    const cited = indexes.includes(passage.dataset.passage);
    passage.classList.toggle("sb-cited", cited);
    if (cited) list.prepend(passage);
  }
}

// Opens the cards that hold a claim's evidence, that passage first, and returns the first card.
function openEvidence(body, claim) {
  keepEvidenceOf(claim, body);
  const cards = [...body.children].filter((card) => card.querySelector("mark"));
  for (const card of cards) {
    const passages = [...card.querySelectorAll(".sb-passage:has(mark)")];
    putCitedFirst(card, passages.map(({ dataset }) => dataset.passage));
    card.open = true;
  }
  return cards[0];
}

function openPanel(trigger) {
  const { answer, source, passages, claim } = trigger.dataset;
  const cards = cardsOf(answer);
  if (!cards) return;
  const body = (panel() ?? createPanel()).querySelector(".sb-panel-body");
  body.replaceChildren(...cards.cloneNode(true).querySelectorAll(".sb-card"));
  Object.assign(panel().dataset, { answer, shownClaim: claim ?? "" });
  showVerdict(panel());
  opener?.removeAttribute("aria-current");
  opener = trigger;
  opener.setAttribute("aria-current", "true");

  let card;
  if (source) {
    card = body.querySelector(`[data-card="${CSS.escape(source)}"]`) ?? body.firstElementChild;
    card.open = true;
    if (claim) keepEvidenceOf(claim, body);
    if (passages) putCitedFirst(card, passages.split(","));
  } else {
    card = openEvidence(body, claim);
  }
  const verdict = source ? null : panel().querySelector(".sb-finding");
  (verdict ?? (card ?? body).querySelector("summary"))?.focus({ preventScroll: true });
  body.scrollTop = card ? card.offsetTop - 12 : 0;
  const cell = card?.querySelector(".sb-cited td mark");
  const reveal = (mark) => mark?.scrollIntoView({ block: "nearest", inline: "center" });
  reveal(cell ?? card?.querySelector(".sb-cited mark"));
  // The page's picture pushes the table down.
  showPage(card?.querySelector(".sb-passage")).then(() => reveal(cell));
}

function closePanel() {
  if (!panel()) return;
  const { answer, shownClaim } = panel().dataset;
  panel().remove();
  opener?.removeAttribute("aria-current");
  // A sentence cannot take the focus, and a review or more text redraws whatever was clicked.
  const mark = `[data-mark][data-answer="${CSS.escape(answer)}"][data-claim="${shownClaim}"]`;
  const canFocus = opener?.isConnected && opener.matches("button");
  (canFocus ? opener : document.querySelector(mark))?.focus({ preventScroll: true });
  opener = null;
}

function closePanelIfItsAnswerLeft() {
  const answer = panel()?.dataset.answer;
  if (answer && !cardsOf(answer)) closePanel();
}

// The clipboard API is missing on plain http, which is usual on a home network.
function copyBySelection(text, beside) {
  const field = Object.assign(document.createElement("textarea"), { value: text });
  field.style.cssText = "position: fixed; opacity: 0";
  beside.after(field);
  field.select();
  const copied = document.execCommand("copy");
  field.remove();
  beside.focus();
  return copied;
}

function say(button, outcome) {
  const label = button.querySelector("[aria-live]");
  label.dataset.usual ??= label.textContent;
  label.textContent = outcome;
  setTimeout(() => (label.textContent = label.dataset.usual), 2500);
}

async function copy(button) {
  try {
    await navigator.clipboard.writeText(button.dataset.copy);
    say(button, "Copied");
  } catch {
    say(button, copyBySelection(button.dataset.copy, button) ? "Copied" : "Could not copy");
  }
}

async function signOut(button) {
  const reply = await fetch("/auth/sign-out", { method: "POST" }).catch(() => null);
  if (reply?.ok) location.assign("/");
  else say(button, "Could not sign out");
}

const CLICKS = {
  "[data-sort]": sortGrid,
  "[data-choose-folder]": chooseFolder,
  "[data-show-page]": (button) => showPage(button.closest(".sb-passage")),
  "[data-operand]": showOperand,
  "button[data-answer]:not([data-operand])": openPanel,
  ":not(a, a *) > .sb-claim": (sentence) => getSelection().isCollapsed && openPanel(sentence),
  "[data-review]": review,
  "[data-close-panel]": closePanel,
  "[data-copy]": copy,
  "[data-sign-out]": signOut,
};

// A wide row that an answer quotes begins at the cell that was asked for.
function revealQuotedCells() {
  for (const mark of document.querySelectorAll(".sb-quotation td mark:not([data-revealed])")) {
    mark.dataset.revealed = "";
    const frame = mark.closest("[dir]");
    const [cell, view] = [mark.closest("td"), frame].map((each) => each.getBoundingClientRect());
    frame.scrollLeft += Math.max(0, cell.right - view.right) + Math.min(0, cell.left - view.left);
  }
}

let latestSeen = null;

function scrollToNewQuestion() {
  const question = [...document.querySelectorAll("[data-latest]")].at(-1);
  if (!question || question.dataset.latest === latestSeen) return;
  latestSeen = question.dataset.latest;
  question.scrollIntoView({ block: "start" });
}

// Dialogs are drawn outside the element that carries the theme, and a click opens each of them.
function shareThemeWithDialogs() {
  document.body.style.colorScheme = getComputedStyle(document.querySelector(".stApp")).colorScheme;
}

function closeSidebarOnPhone({ target }) {
  if (innerWidth <= 768 && target.closest?.('[data-testid="stSidebarUserContent"] a')) {
    document.querySelector('[data-testid="stSidebarCollapseButton"] button')?.click();
  }
}

function onClick(event) {
  shareThemeWithDialogs();
  closeSidebarOnPhone(event);
  for (const [selector, handle] of Object.entries(CLICKS)) {
    const target = event.target.closest?.(`.sb ${selector}`);
    if (target) {
      event.preventDefault();
      return handle(target);
    }
  }
}

export default function () {
  if (window.sourcebookListens) return;
  window.sourcebookListens = true;
  watchSession();
  document.addEventListener("drop", takeLargeDrop, true);
  document.addEventListener("change", takeLargePick, true);
  document.addEventListener("click", onClick);
  document.addEventListener("keydown", (event) => event.key === "Escape" && closePanel());

  let check;
  new MutationObserver(() => {
    scrollToNewQuestion();
    revealQuotedCells();
    // An answer leaves the page for a moment when its draft gives way to the saved turn.
    clearTimeout(check);
    if (!panel()) return;
    showVerdict(panel());
    check = setTimeout(closePanelIfItsAnswerLeft, 400);
  }).observe(document.body, { childList: true, subtree: true });
}
