from collections import defaultdict

balances = defaultdict(int)
large = []
for entry in json["entries"]:
    if not entry["cleared"]:
        continue
    balances[entry["account"]] += entry["cents"]
    if abs(entry["cents"]) > 80000:
        large.append({"day": entry["day"], "memo": entry["memo"].upper(), "euros": entry["cents"] / 100})
return {"balances": balances, "large": large}
