// Trades a one-time ticket for the httpOnly cookie. Reloading keeps the address that was asked for.
export default function ({ data, parentElement }) {
  if (parentElement.sentTicket === data.ticket) return;
  parentElement.sentTicket = data.ticket;

  const fail = (message) => {
    const alert = Object.assign(document.createElement("div"), {
      className: "sb-notice sb-error",
      role: "alert",
      textContent: message,
    });
    parentElement.append(alert);
  };

  fetch("/auth/session", {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify({ ticket: data.ticket }),
  })
    .then(async (reply) => (reply.ok ? location.reload() : fail((await reply.json()).error.message)))
    .catch(() => fail("The server did not answer. Try again."));
}
