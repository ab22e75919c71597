export { Client } from "./client.js";
export { ZonedError } from "./error.js";
export { decode } from "./wire/decode.js";
export { encode } from "./wire/encode.js";
