// Calls to the daemon, and addresses within the page.

/** Emits "refused" when the cookie is no longer valid. */
export const session = new EventTarget();
const answers = new Map();

function withQuery(path, parameters = {}) {
  const given = Object.entries(parameters).filter(([, value]) => value !== "" && value != null);
  return given.length ? `${path}?${new URLSearchParams(given)}` : path;
}

export async function request(path, options) {
  const response = await fetch(path, { cache: "no-store", ...options }).catch((error) => {
    throw error.name === "AbortError" ? error : Object.assign(new Error("The daemon does not answer."), { offline: true });
  });
  if (response.ok) return response;
  if (response.status === 401) session.dispatchEvent(new Event("refused"));
  const { error } = await response.json().catch(() => ({}));
  throw Object.assign(new Error(error ?? `The daemon answered ${response.status}.`), { status: response.status });
}

export const get = async (path, parameters, signal) => (await request(withQuery(path, parameters), { signal })).json();

/** A POST that changes no memory. */
export async function send(path, body = {}, method = "POST") {
  return (await request(path, { method, body: body instanceof Blob ? body : JSON.stringify(body) })).json();
}

export const forgetAnswers = () => answers.clear();
export const post = (...call) => send(...call).finally(forgetAnswers);

/** Asks once until the memory changes, so that drawing a view again costs nothing. */
export function cached(key, ask) {
  if (!answers.has(key)) answers.set(key, ask());
  return answers.get(key);
}

/** `fetch` cannot tell how far an upload has got. */
export const upload = (file, onProgress) => new Promise((resolve, reject) => {
  const call = Object.assign(new XMLHttpRequest(), { responseType: "json" });
  call.open("POST", withQuery("/api/files", { filename: file.name, modified: new Date(file.lastModified).toISOString() }));
  call.upload.onprogress = (event) => onProgress(event.loaded / event.total);
  call.onload = () => (call.status === 200 ? resolve(call.response) : reject(new Error(call.response?.error ?? call.statusText)));
  call.onerror = () => reject(new Error("The upload was cut off. Is it too large, or the daemon away?"));
  call.send(file);
});

export const memoryPath = (id, part) => `/api/memories/${encodeURIComponent(id)}${part ? `/${part}` : ""}`;
export const change = (id, fields) => post(memoryPath(id), fields, "PATCH");
export const address = (view, parameters) => withQuery(`#/${view}`, parameters);
