// Prices an order in cents, with 10% off ten or more of an article.
let total = 0;
for (const line of json.lines) {
  if (!(line.qty > 0)) throw new RangeError(`${line.sku} has the quantity ${line.qty}`);
  total += Math.round(line.qty * line.cents * (line.qty >= 10 ? 0.9 : 1));
}
return {total, tax: Math.round(total * ctx.tax_rate)};
