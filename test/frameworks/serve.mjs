// Calls the functions that NodeTest in harness.py asks for, until it closes the pipe.
import { createInterface } from "node:readline";

export async function serve(functions) {
  for await (const line of createInterface({ input: process.stdin })) {
    const [name, ...values] = JSON.parse(line);
    console.log(JSON.stringify((await functions[name](...values)) ?? null));
  }
}
