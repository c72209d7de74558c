// What the first view does without.

import { climate } from "./climate.js";
import { conversation } from "./conversation.js";
import { memory } from "./memory.js";
import { projects } from "./projects.js";
import { reminders } from "./reminders.js";
import { search } from "./search.js";
import { status } from "./status.js";
import { talk } from "./talk.js";
import { things } from "./things.js";

export { startUploads } from "./uploads.js";
export { write } from "./write.js";
export const VIEWS = new Map(Object.entries({ climate, conversation, memory, projects, reminders, search, status, talk, things }));
