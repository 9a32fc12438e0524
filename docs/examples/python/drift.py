# Measures how much each trace drifts over its first 20 points.
from scipy import stats

drifts = []
for part in json.get("set", [json]):
    baseline = part["data_raw"][:20]
    if len(baseline) == 20:
        line = stats.linregress(np.arange(20), baseline)
        drifts.append({"label": part["label"], "slope": line.slope, "error": line.stderr, "p": line.pvalue})
return {"drifts": drifts}
