lines = pd.DataFrame(json["lines"])
totals = (lines["qty"] * lines["cents"]).groupby(lines["group"]).sum()
return {group: int(cents) for group, cents in totals.items()}
