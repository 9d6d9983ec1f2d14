// An idle page makes no request, so without this it would stay on show after its session ended.
const EVERY_MS = 3000;

async function leaveIfSignedOut() {
  const shown = document.querySelector("[data-signed-in]")?.dataset.signedIn;
  if (!shown || document.hidden) return;
  const reply = await fetch("/auth/session", { cache: "no-store" }).catch(() => null);
  if (reply?.ok && (await reply.json()).user !== shown) location.reload();
}

function watchSession() {
  setInterval(leaveIfSignedOut, EVERY_MS);
  document.addEventListener("visibilitychange", leaveIfSignedOut);
}
