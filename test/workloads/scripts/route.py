lat, lon = np.radians(json["lat"]), np.radians(json["lon"])
chord = np.sin(np.diff(lat) / 2) ** 2 + np.cos(lat[1:]) * np.cos(lat[:-1]) * np.sin(np.diff(lon) / 2) ** 2
legs = 12742 * np.arcsin(np.sqrt(chord))
return {"km": float(legs.sum()), "longest": float(legs.max())}
