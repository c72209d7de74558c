// Files and folders that are dropped anywhere, or chosen, sent one at a time.

import { attempt, chooseFiles, notice } from "./actions.js";
import { upload } from "./api.js";
import { link } from "./cards.js";
import { byId, counted, h } from "./dom.js";
import { ANY_FILE } from "./search.js";

const FAILURES_NAMED = 20;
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

/** A file's own date may put it years down the stream, so the way to it is offered. */
function announce(records) {
  const fresh = records.filter(({ duplicate }) => !duplicate);
  const known = records.length - fresh.length;
  const [first] = fresh.length ? fresh : records;
  const where = fresh.length > 1 ? ["search", { type: ANY_FILE, by: "stored", from: first.stored_at.replace(/\.\d+/, "") }] : ["memory", { id: first.id }];
  const offer = link(...where, fresh.length > 1 ? "Show them" : records.length > 1 && !fresh.length ? "Show the first" : "Show it", { class: "button" });
  notice(`Remembered ${counted(fresh.length, "file")}${known ? `; ${known} known already` : ""}.`, { offer, stays: true });
}

function send(files) {
  if (!files.length) return notice("There is no file in that.");
  const name = h("span", {}, `Waiting to send ${counted(files.length, "file")}`);
  const bar = h("progress", { max: files.length, value: 0, "aria-label": "Sent" });
  const row = h("div", { class: "notice" }, h("p", {}, name, bar));
  byId("notices").append(row);
  queue = queue.then(async () => {
    const [records, failures] = [[], []];
    for (const [done, file] of files.entries()) {
      name.textContent = `${file.name} (${done + 1} of ${files.length})`;
      try {
        const { id, stored_at, duplicate } = await upload(file, (share) => (bar.value = done + (share || 0)));
        records.push({ id, stored_at, duplicate });
      } catch (error) {
        failures.push(`${file.name}: ${error.message}`);
      }
    }
    row.remove();
    if (records.length) announce(records);
    const unnamed = failures.splice(FAILURES_NAMED).length;
    if (failures.length) notice(failures.join("\n") + (unnamed ? `\nAnd ${unnamed} more.` : ""), { bad: true, stays: true });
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
