// Shows the cited page of a PDF in the sources panel. frame.py puts this in front of page.js.

function element(name, properties, ...children) {
  const made = Object.assign(document.createElement(name), properties);
  made.append(...children);
  return made;
}

function highlight([left, top, width, height], className) {
  const box = element("span", { className });
  for (const [side, share] of Object.entries({ left, top, width, height })) {
    box.style[side] = `${share * 100}%`;
  }
  return box;
}

function sheet({ number, image, passage, quotes }) {
  return element(
    "span",
    { className: "sb-sheet" },
    element("img", { src: image, alt: `Page ${number}` }),
    ...passage.map((box) => highlight(box, "sb-lit")),
    ...quotes.map((box) => highlight(box, "sb-lit sb-quoted")),
  );
}

async function scrollToHighlight(within, block) {
  await Promise.allSettled([...within.querySelectorAll("img")].map((image) => image.decode()));
  const mark = within.querySelector(".sb-quoted") ?? within.querySelector(".sb-lit");
  mark?.scrollIntoView({ block, inline: "center" });
}

function enlarge(pages) {
  const close = element("button", { type: "button", className: "sb-tool sb-outlined" }, "Close");
  const sheets = element("div", { tabIndex: 0 }, ...pages.map(sheet));
  const dialog = element("dialog", { className: "sb sb-enlarged", ariaLabel: "Cited page" }, close, sheets);
  dialog.onclick = ({ target }) => [dialog, close].includes(target) && dialog.close();
  dialog.onclose = () => dialog.remove();
  dialog.onkeydown = (event) => event.stopPropagation(); // Escape leaves the panel open.
  document.querySelector(".stApp").appendChild(dialog).showModal();
  scrollToHighlight(dialog, "center");
}

function passwordForm(passage) {
  const field = element("input", { type: "password", ariaLabel: "Password of the PDF", autocomplete: "off" });
  const submit = element("button", { className: "sb-tool sb-outlined" }, "Show");
  const onsubmit = (event) => {
    event.preventDefault();
    showPage(passage, field.value);
  };
  return element("form", { onsubmit }, field, submit);
}

// A page prints a column's name once, so table rows are sent as their cells alone.
function wordsOf(passage) {
  const texts = (elements) => [...elements].map((each) => each.textContent);
  const rows = [...passage.querySelectorAll("tbody tr:not(.sb-grid-gap)")];
  return {
    passage: texts(passage.querySelectorAll("blockquote")).join("\n"),
    quotes: texts(passage.querySelectorAll("blockquote mark")),
    rows: rows.map((row) => texts(row.cells)),
    cells: rows.flatMap((row, at) =>
      [...row.cells].filter((cell) => cell.querySelector("mark")).map((cell) => [at, cell.cellIndex]),
    ),
  };
}

async function showPage(passage, password) {
  const place = passage?.querySelector("[data-pdf]");
  if (!place) return;
  const remark = (text) => element("p", { className: "sb-muted", role: "status" }, text);
  place.replaceChildren(remark("Drawing the page…"));
  const reply = await fetch(place.dataset.pdf, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify({
      page: Number(place.dataset.page),
      ...wordsOf(passage),
      password,
    }),
  })
    .then((response) => response.json())
    .catch(() => ({ error: { message: "The page could not be loaded." } }));
  if (reply.error) {
    place.replaceChildren(remark(reply.error.message));
    if (reply.error.code === "password_needed") place.append(passwordForm(passage));
    return;
  }
  const label = "Enlarge the page";
  const onclick = () => enlarge(reply.pages);
  place.replaceChildren(
    ...(reply.notice ? [remark(reply.notice)] : []),
    element("button", { type: "button", title: label, ariaLabel: label, onclick }, ...reply.pages.map(sheet)),
  );
  await scrollToHighlight(place, "nearest");
}

