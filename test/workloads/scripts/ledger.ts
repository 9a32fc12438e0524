interface Entry { account: string; cents: number; cleared: boolean; day: string; memo: string }
const cleared = (json.entries as Entry[]).filter((entry) => entry.cleared);
const balances: Record<string, number> = {};
cleared.forEach((entry) => (balances[entry.account] = (balances[entry.account] ?? 0) + entry.cents));
const large = cleared
  .filter((entry) => Math.abs(entry.cents) > 80000)
  .map((entry) => ({ day: entry.day, memo: entry.memo.toUpperCase(), euros: entry.cents / 100 }));
return { balances, large };
