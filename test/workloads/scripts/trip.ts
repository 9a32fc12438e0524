type Band = "night" | "day";
const rates: Record<string, number> = { car: 1.35, van: 1.9, bike: 0.6 };
const hour = Number(json.pickup.at.slice(11, 13));
const band: Band = hour >= 22 || hour < 6 ? "night" : "day";
let fare: number = 2.5 + rates[json.vehicle] * json.km + 0.3 * json.minutes;
if (band === "night") fare *= 1.25;
for (const toll of json.tolls as number[]) fare += toll;
if (json.coupon?.startsWith("SPRING")) fare *= 0.9;
return [`${json.pickup.zone}-${band}`, fare, fare / json.passengers];
