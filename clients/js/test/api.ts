// Checked by tsc, and never run: the declarations promise what the code has.

import type * as Declared from "zoned-client";
import * as written from "../src/index.js";

written satisfies typeof Declared;
