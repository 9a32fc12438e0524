from scipy import stats

fit = stats.linregress(range(len(json["readings"])), json["readings"])
return {"drift": float(fit.slope), "p": float(fit.pvalue)}
