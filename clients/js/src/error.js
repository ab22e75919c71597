export class ZonedError extends Error {
  /**
   * @param {string} reason
   * @param {string} [message]
   */
  constructor(reason, message) {
    super(message ? `${message} (${reason})` : `refused: ${reason}`);
    this.name = "ZonedError";
    this.reason = reason;
  }
}
