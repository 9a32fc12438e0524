const sorted = json.readings.toSorted((a, b) => a - b);
const at = share => sorted[Math.floor(share * (sorted.length - 1))];
const reach = 1.5 * (at(0.75) - at(0.25));
const outliers = json.readings.filter(x => x < at(0.25) - reach || x > at(0.75) + reach);
return {sensor: `${json.site}/${json.unit}`, median: at(0.5), outliers: outliers.length};
