const counts = new Map();
for (const word of json.text.toLowerCase().match(/[a-z]+/g)) counts.set(word, (counts.get(word) ?? 0) + 1);
const top = [...counts].sort((a, b) => b[1] - a[1] || (a[0] < b[0] ? -1 : 1)).slice(0, 3);
return {
  distinct: counts.size,
  top: top.map(([word]) => word),
  month: new Date(json.posted).toISOString().slice(0, 7),
  author: json.author.replace(/^(.).*@/, "$1***@"),
};
