// Where the answers go: to a file, to JATOS, or to the researcher's address.
"use strict";

function download(session) {
  // The byte-order mark lets Excel show signs such as £.
  const file = new Blob(["\ufeff", session.toCsv()], { type: "text/csv" });
  const link = Object.assign(document.createElement("a"), {
    href: URL.createObjectURL(file),
    download: session.fileName,
  });
  link.click();
}

async function upload(session) {
  if (study.save === "jatos") return jatos.submitResultData(session.toCsv());
  const reply = await fetch(settings.postTo, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify({
      ...settings.postFields,
      filename: session.fileName,
      data: session.toCsv(),
    }),
    signal: AbortSignal.timeout(30_000),
  });
  if (!reply.ok) throw new Error(`The server answered ${reply.status}.`);
}

// JATOS replaces what it has, so it can keep the answers of someone who does not finish.
function saveSoFar(session) {
  if (study.save === "jatos" && !session.finished) upload(session).catch(console.error);
}

async function save(session) {
  if (session.state.saved) return;
  try {
    await (study.save === "download" ? download(session) : upload(session));
    session.store({ saved: true });
  } catch (error) {
    console.error(error);
  }
}

function leave() {
  const address = settings.completionUrl;
  if (study.save !== "jatos") location.href = address;
  else if (address) jatos.endStudyAndRedirect(address);
  else jatos.endStudy();
}
