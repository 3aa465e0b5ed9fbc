import * as orm from "drizzle-orm";
import { drizzle } from "drizzle-orm/node-postgres";
import pg from "pg";
import { docs } from "./schema.ts";
import { serve } from "./serve.mjs";

const db = drizzle(new pg.Pool());

// ["eq", "tenant", 7] stands for eq(docs.tenant, 7); "and", "or" and "not" take conditions.
function condition([operator, ...operands]) {
  if (["and", "or", "not"].includes(operator)) return orm[operator](...operands.map(condition));
  return orm[operator](docs[operands[0]], ...operands.slice(1));
}

await serve({
  insert: async (rows) => void (await db.insert(docs).values(rows)),
  byDistance: (where, query, limit) =>
    db
      .select({ id: docs.id })
      .from(docs)
      .where(condition(where))
      .orderBy(orm.cosineDistance(docs.embedding, query))
      .limit(limit),
  bySimilarity(where, query, limit) {
    const similarity = orm.sql`1 - (${orm.cosineDistance(docs.embedding, query)})`;
    return db
      .select({ id: docs.id, similarity })
      .from(docs)
      .where(orm.and(condition(where), orm.gt(similarity, -0.5)))
      .orderBy((row) => orm.desc(row.similarity))
      .limit(limit);
  },
});
await db.$client.end();
