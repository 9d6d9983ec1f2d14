// Sends folders and large drops to the API in batches. Streamlit's upload box sends each file on
// its own and redraws them all each time, which freezes the page at a thousand files.

const MOST_FOR_STREAMLIT = 20;
const BATCH = { files: 500, bytes: 50e6 };
const CLUTTER = /\/(\.|~\$|(__pycache__|node_modules|__MACOSX|Thumbs\.db|desktop\.ini)(\/|$))/;

const uploadTools = () => document.querySelector("[data-upload-to]");

async function filesIn(entry, path = entry.name) {
  if (CLUTTER.test(path)) return [];
  if (entry.isFile) return [[path, await new Promise((...ends) => entry.file(...ends))]];
  const reader = entry.createReader();
  const found = [];
  for (let some; (some = await new Promise((...ends) => reader.readEntries(...ends))).length; ) {
    found.push(...(await Promise.all(some.map((each) => filesIn(each, `${path}/${each.name}`)))));
  }
  return found.flat();
}

function* batchesOf(files) {
  let batch = [];
  let bytes = 0;
  for (const named of files) {
    if (batch.length && (batch.length === BATCH.files || bytes + named[1].size > BATCH.bytes)) {
      yield batch;
      [batch, bytes] = [[], 0];
    }
    batch.push(named);
    bytes += named[1].size;
  }
  if (batch.length) yield batch;
}

async function callApi(path, options) {
  const reply = await (await fetch(path, options)).json();
  if (reply.error) throw new Error(reply.error.message);
  return reply;
}

function askAboutTaken(status, names) {
  const more = names.length > 3 ? ` and ${names.length - 3} more` : "";
  return new Promise((choose) => {
    const choice = (label) =>
      element("button", { className: "sb-tool sb-outlined", onclick: () => choose(label) }, label);
    const words = `Names already taken: ${names.slice(0, 3).join(", ")}${more}.`;
    status.replaceChildren(words, ...["Replace", "Keep both", "Cancel"].map(choice));
  });
}

async function sendFiles(finding) {
  const collection = uploadTools().dataset.uploadTo;
  const status = uploadTools().querySelector("[role=status]");
  const failures = [];
  status.textContent = "Looking through the files…";
  try {
    const files = await finding;
    if (!files.length) throw new Error("The folder holds no files.");
    const listed = await callApi(`/api/documents?${new URLSearchParams({ collection })}`);
    const present = new Set(listed.map(({ name }) => name));
    const taken = files.map(([name]) => name).filter((name) => present.has(name));
    const choice = taken.length ? await askAboutTaken(status, taken) : "Keep both";
    let sent = 0;
    for (const batch of choice === "Cancel" ? [] : batchesOf(files)) {
      status.textContent = `Sent ${sent} of ${files.length} files. Keep this tab open.`;
      const body = new FormData();
      body.append("collection", collection);
      body.append("replace", choice === "Replace");
      body.append("wait", false);
      for (const [name, file] of batch) body.append("file", file, name);
      await callApi("/api/ingest", { method: "POST", body }).catch(({ message }) => {
        const others = batch.length > 1 ? ` and ${batch.length - 1} more` : "";
        failures.push(`Not sent: ${batch[0][0]}${others}. ${message}`);
      });
      sent += batch.length;
      uploadTools()?.querySelector("[data-action=sent]").click();
    }
  } catch ({ message }) {
    failures.push(message);
  }
  status.textContent = failures.join(" ");
}

function sendPicked(files) {
  const named = [...files].map((file) => [file.webkitRelativePath || file.name, file]);
  sendFiles(named.filter(([name]) => !CLUTTER.test(name)));
}

function chooseFolder() {
  const input = element("input", { type: "file", webkitdirectory: true });
  input.onchange = () => sendPicked(input.files);
  input.click();
}

function takeLargeDrop(event) {
  if (!event.target.closest?.(".st-key-upload-box")) return;
  const entries = [...event.dataTransfer.items].map((item) => item.webkitGetAsEntry()).filter(Boolean);
  if (entries.length <= MOST_FOR_STREAMLIT && entries.every((entry) => entry.isFile)) return;
  event.preventDefault();
  event.stopPropagation();
  sendFiles(Promise.all(entries.map((entry) => filesIn(entry))).then((lists) => lists.flat()));
  // An empty drop takes the box's "drop here" overlay away.
  event.target.dispatchEvent(new DragEvent("drop", { bubbles: true, dataTransfer: new DataTransfer() }));
}

function takeLargePick(event) {
  const { target } = event;
  if (!target.closest?.(".st-key-upload-box") || !(target.files?.length > MOST_FOR_STREAMLIT)) return;
  event.stopPropagation();
  sendPicked(target.files);
  target.value = "";
}

