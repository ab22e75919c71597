export { Client } from "./client.js";
export { ZonedError } from "./error.js";
export { displayNameOf } from "./names.js";
