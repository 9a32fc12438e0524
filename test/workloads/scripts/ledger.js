const balances = {};
const large = [];
for (const { account, cents, cleared, day, memo } of json.entries) {
  if (!cleared) continue;
  balances[account] = (balances[account] ?? 0) + cents;
  if (Math.abs(cents) > 80000) large.push({ day, memo: memo.toUpperCase(), euros: cents / 100 });
}
return { balances, large };
