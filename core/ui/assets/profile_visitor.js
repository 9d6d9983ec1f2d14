// The answer and the panel are drawn from one reply. Its text is only ever set as text.
const one = (selector, within = document) => within.querySelector(selector);
const form = one("form");
const answer = one(".sb-answer");
const panel = one("aside");
const HOW = {
  "golden-match": "In my own words.",
  template: "From my profile.",
  ollama: "Worded by a language model, and checked against my profile.",
  reactor: "Looked up by a language model, and checked against my profile.",
};
let latest = 0;

function card(detail, index) {
  const made = one("template").content.querySelector(".sb-card").cloneNode(true);
  const match = `${Math.round(detail.similarity * 100)}% match`;
  made.open = index === 0;
  one(".sb-source-title", made).textContent = detail.section.replaceAll(" > ", " › ");
  one(".sb-number", made).textContent = index + 1;
  one(".sb-number + *", made).textContent = [match, detail.source].filter(Boolean).join(" · ");
  one("blockquote", made).textContent = detail.text;
  return made;
}

function offer(question) {
  return Object.assign(document.createElement("button"), { type: "button", textContent: question });
}

function draw(reply) {
  const { answer: text = "", details = [], suggestions = [], curatedQuestion, strategy } = reply;
  const { failed = false, waiting = false } = reply;
  const how = details.length ? HOW[strategy] : "";
  one(".sb-working").hidden = !waiting;
  one(".sb-prose").textContent = text;
  one(".sb-prose").classList.toggle("sb-error", failed);
  one("[data-curated]").textContent = curatedQuestion ? `My answer to “${curatedQuestion}”` : "";
  one("[data-how]").textContent = suggestions.length ? "I have answered something related:" : how;
  one("[data-related]").replaceChildren(...suggestions.map(offer));
  one("[data-details]").replaceChildren(...details.map(card));
  panel.hidden = !details.length;
  answer.hidden = false;
}

async function replyTo(question) {
  try {
    const response = await fetch("/api/cv/qa", {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify({ question }),
    });
    const reply = await response.json();
    if (response.status === 401) return { answer: "This profile is closed.", failed: true };
    return response.ok ? reply : { answer: reply.error.message, failed: true };
  } catch {
    return { answer: "The answer did not arrive. Please try again.", failed: true };
  }
}

async function ask(question) {
  const turn = ++latest;
  one(".sb-question").textContent = question;
  draw({ waiting: true });
  // scrollIntoView would also move the site that embeds this page.
  scrollTo(0, 0);
  const reply = await replyTo(question);
  if (turn !== latest) return;
  draw(reply);
  if (reply.failed && !form.question.value) form.question.value = question;
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  const question = form.question.value.trim();
  form.reset();
  if (question) ask(question);
});
one("main").addEventListener("click", ({ target }) => {
  if (target.matches(".sb-suggestions button")) ask(target.textContent);
});
