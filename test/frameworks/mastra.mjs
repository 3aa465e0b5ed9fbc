import { PgVector } from "@mastra/pg";
import { serve } from "./serve.mjs";

const { PGHOST, PGDATABASE, PGUSER } = process.env;
const store = new PgVector({
  id: "test",
  connectionString: `postgresql://${PGUSER}@${encodeURIComponent(PGHOST)}/${PGDATABASE}`,
});

await serve({
  createIndex: (options) => store.createIndex(options),
  describeIndex: (options) => store.describeIndex(options),
  upsert: (options) => store.upsert(options),
  query: (options) => store.query(options),
});
await store.disconnect();
