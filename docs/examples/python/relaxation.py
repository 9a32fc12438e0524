# Fits an exponential to the fall of fluorescence after a Phi2 measurement's saturating pulse.
from scipy.optimize import curve_fit


def decay(pulse, amplitude, lifetime, floor):
    return floor + amplitude * np.exp(-pulse / lifetime)


if len(json["data_raw"]) != 90:
    return {"fit": None}
tail = np.array(json["data_raw"][70:])
guess = [tail[0] - tail[-1], 5, tail[-1]]
fit, _ = curve_fit(decay, np.arange(tail.size), tail, p0=guess, ftol=1e-12)
return {"fit": dict(zip(["amplitude", "lifetime", "floor"], fit))}
