readings = np.array(json["readings"])
low, median, high = np.percentile(readings, [25, 50, 75])
reach = 1.5 * (high - low)
outliers = (readings < low - reach) | (readings > high + reach)
return {"sensor": f"{json['site']}/{json['unit']}", "median": float(median), "outliers": int(outliers.sum())}
