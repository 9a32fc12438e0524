const {a, b} = json as {a: number; b: number};
return {sum: a + b};
