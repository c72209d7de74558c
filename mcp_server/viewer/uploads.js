// Files and folders that are dropped anywhere, or chosen, sent one at a time.

import { upload } from "./api.js";
import { attempt, button, byId, chooseFiles, counted, h, notice } from "./dom.js";

let queue = Promise.resolve();

async function filesWithin(entry) {
  if (entry.isFile) return [await new Promise((resolve, reject) => entry.file(resolve, reject))];
  const reader = entry.createReader();
  const files = [];
  for (let batch; (batch = await new Promise((resolve, reject) => reader.readEntries(resolve, reject))).length; ) {
    for (const child of batch) if (!child.name.startsWith(".")) files.push(...(await filesWithin(child)));
  }
  return files;
}

function send(files) {
  const name = h("span", {}, `Waiting to send ${counted(files.length, "file")}`);
  const bar = h("progress", { max: files.length, value: 0, "aria-label": "Sent" });
  const row = h("p", { class: "notice" }, name, bar);
  byId("notices").append(row);
  queue = queue.then(async () => {
    const failures = [];
    let known = 0;
    for (const [done, file] of files.entries()) {
      name.textContent = `${file.name} (${done + 1} of ${files.length})`;
      try {
        known += (await upload(file, (share) => (bar.value = done + (share || 0)))).duplicate;
      } catch (error) {
        failures.push(`${file.name}: ${error.message}`);
      }
    }
    row.remove();
    notice(`Remembered ${counted(files.length - known - failures.length, "file")}${known ? `; ${known} known already` : ""}.`);
    if (!failures.length) return;
    // These stay until they are read.
    const refused = h("div", { class: "notice bad" }, failures.map((text) => h("p", {}, text)), button("Dismiss", () => refused.remove()));
    byId("notices").append(refused);
  });
}

export function startUploads() {
  const veil = byId("dropping");
  const hasFiles = (event) => event.dataTransfer.types.includes("Files");
  byId("add").onclick = () => chooseFiles(send, { multiple: true });
  addEventListener("dragover", (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    veil.hidden = false;
  });
  addEventListener("dragleave", (event) => event.relatedTarget || (veil.hidden = true));
  addEventListener("drop", attempt(async (event) => {
    veil.hidden = true;
    if (!hasFiles(event) || event.defaultPrevented) return;
    event.preventDefault();
    const items = [...event.dataTransfer.items].filter((item) => item.kind === "file");
    const found = items.map((item) => (item.webkitGetAsEntry()?.isDirectory ? filesWithin(item.webkitGetAsEntry()) : item.getAsFile()));
    send((await Promise.all(found)).flat());
  }));
}
