// The admin API in its JSON form. The types name only the fields that the console reads.

/**
 * @typedef {{x: number, z: number}} Point
 * @typedef {{points: number[], radius: number}} Outline
 * @typedef {{node: string, standing: string, zones: number, players?: number, version: string,
 *   problem: string}} NodeSummary
 * @typedef {{meanMs: number, maxMs: number, budgetMs: number}} TickTimes
 * @typedef {{zone: string, node: string, epoch: string, players?: number, quarantined: boolean,
 *   ticks?: TickTimes}} ZoneSummary
 * @typedef {{placement: string, definition: string, scope: string, state: string, value: number,
 *   present: boolean, at: Point}} ObjectSummary
 * @typedef {{summary: ZoneSummary, worldState: string, pawns: {kind: string, at: Point}[],
 *   players: {player: string, at: Point, connected: boolean}[]}} Zone
 * @typedef {{min: Point, max: Point, walls: Outline[], portals: Record<string, Outline>,
 *   objects: Record<string, Outline>}} GroundPlan
 * @typedef {{itemId: string, quantity: string}} ItemCount
 * @typedef {{id: string, kind: string, data: string}} UniqueItem
 * @typedef {{zone: string, party?: string, inventory: ItemCount[], flags: string[],
 *   items: UniqueItem[], saved?: string}} Player
 * @typedef {{atMs: string, zone: string, player: string, placement: string, transition: string,
 *   grants: ItemCount[], costs: ItemCount[], eventIds: string[], requestId: string, reason: string,
 *   erased: boolean, itemsGained: UniqueItem[], itemsLost: UniqueItem[],
 *   itemsChanged: UniqueItem[]}} FeedEntry
 */

/**
 * @typedef {object} Answers
 * @property {{nodes: NodeSummary[], nextPageToken: string}} ListNodes
 * @property {{zones: ZoneSummary[], nextPageToken: string}} ListZones
 * @property {{objects: ObjectSummary[], nextPageToken: string}} ListObjects
 * @property {{entries: FeedEntry[], nextPageToken: string}} ListGrants
 * @property {Player} GetPlayer
 * @property {{entries: FeedEntry[]}} TraceItem
 * @property {Zone} GetZone
 * @property {GroundPlan} GetMap
 * @property {{reset: number}} ResetZone
 * @property {{moved: number}} DrainNode
 */

const TOKEN_KEY = "zoned admin token";
const PAGE_SIZE = 1000;
const READ_TIMEOUT_MS = 10_000;

export class CallError extends Error {
  /**
   * @param {string} code A gRPC status, such as `not_found`.
   * @param {string} message
   */
  constructor(code, message) {
    super(message);
    this.code = code;
  }
}

export function hasToken() {
  return sessionStorage.getItem(TOKEN_KEY) !== null;
}

/** @param {string | null} token */
export function setToken(token) {
  if (token === null) sessionStorage.removeItem(TOKEN_KEY);
  else sessionStorage.setItem(TOKEN_KEY, token);
}

/**
 * @template {keyof Answers} Method
 * @param {Method} method
 * @param {object} request
 * @returns {Promise<Answers[Method]>}
 */
export async function call(method, request) {
  const headers = new Headers({ "content-type": "application/json" });
  const token = sessionStorage.getItem(TOKEN_KEY);
  if (token !== null && !/^[ -~]*$/.test(token)) {
    throw new CallError("unauthenticated", "an admin token is plain ASCII");
  }
  if (token !== null) headers.set("authorization", `Bearer ${token}`);
  // A change takes as long as it takes, and the operator must hear how it ended.
  const signal = /^(Get|List|Trace)/.test(method) ? AbortSignal.timeout(READ_TIMEOUT_MS) : null;
  const options = { method: "POST", headers, body: JSON.stringify(request), signal };

  const response = await fetch(`zoned.v1.AdminService/${method}`, options).catch(() => {
    throw new CallError("unavailable", "the gateway does not answer");
  });
  const answer = await response.json().catch(() => null);
  if (response.ok && answer) return answer;
  throw new CallError(answer?.code ?? "unknown", answer?.message ?? `HTTP ${response.status}`);
}

/**
 * Every page of a list.
 * @template {"ListNodes" | "ListZones" | "ListObjects"} Method
 * @param {Method} method
 * @param {object} request
 */
export async function pages(method, request = {}) {
  /** @type {Answers[Method][]} */
  const found = [];
  let pageToken = "";
  do {
    const page = await call(method, { ...request, pageSize: PAGE_SIZE, pageToken });
    found.push(page);
    pageToken = page.nextPageToken;
  } while (pageToken);
  return found;
}
