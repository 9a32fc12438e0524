# Fits a parabola to each LED's calibration: the light measured at each setting.
curves = []
for part in json.get("set", []):
    if "qpar_led_cal" in part:
        setting, light = np.array(part["qpar_led_cal"]).T
        coefficients = np.polyfit(setting, light, 2)
        residuals = light - np.polyval(coefficients, setting)
        curves.append({"label": part["label"], "coefficients": coefficients.tolist(), "rms": residuals.std()})
return {"curves": curves}
